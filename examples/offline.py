"""An offline run that can be stopped and resumed: python offline.py MODEL.gguf POSTS RESULTS.csv"""

import sys

import rumortrace as rt

model, posts, out = sys.argv[1:]
llm = rt.LLM(model, explain=True, cache=f"{out}.cache")
results = rt.Locator(llm=llm, budget=0.5).locate(rt.read(posts))
results.write(out)
print(f"{sum(result.stage == 'llm' for result in results)} of {len(results)} cascades went to the LLM")
