"""Results for people and for other tools: a web page, a notebook table, a graph."""
