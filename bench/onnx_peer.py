"""The paper's node scorers in ONNX Runtime, with our weights, in two forms.

One is PyG's module as torch exports it. The other is written for ONNX Runtime: it scatters whole rows, where
PyG's export scatters each number on its own.
"""

import io
import warnings

import onnxruntime
import oracle
import torch
from onnx import numpy_helper, parser

#: Edges run from `j` to `i`. `li` and `lj` add a loop for each node.
EDGES = """
j = Gather(edges, zero)  i = Gather(edges, one)  at = Unsqueeze(i, second)
n = Shape<end = 1>(x)  count = Squeeze(n)  nodes = Range(zero, count, one)
lj = Concat<axis = 0>(j, nodes)  li = Concat<axis = 0>(i, nodes)
wide = Concat<axis = 0>(n, width)  tall = Concat<axis = 0>(n, second)
blank = ConstantOfShape(wide)  none = ConstantOfShape(tall)
size = Shape(at)  ones = Expand(unit, size)  degree = ScatterND<reduction = "add">(none, at, ones)
looped = Add(degree, unit)  root = Sqrt(looped)  scale = Reciprocal(root)  divisor = Max(degree, unit)
lat = Unsqueeze(li, second)
"""
#: `#` stands for the layer's number. Each reads `h#` and gives `sum#`.
LAYERS = {
    "gcn": """
        t# = MatMul(h#, weight#)  s# = Mul(t#, scale)  sent# = Gather(s#, j)
        got# = ScatterND<reduction = "add">(s#, at, sent#)  scaled# = Mul(got#, scale)  sum# = Add(scaled#, bias#)
    """,
    "sage": """
        t# = MatMul(h#, weight#)  sent# = Gather(t#, j)  got# = ScatterND<reduction = "add">(blank, at, sent#)
        mean# = Div(got#, divisor)  own# = Gemm(h#, root#, bias#)  sum# = Add(mean#, own#)
    """,
    "gat": """
        t# = MatMul(h#, weight#)  a# = MatMul(t#, source#)  b# = MatMul(t#, target#)
        aj# = Gather(a#, lj)  bi# = Gather(b#, li)  e# = Add(aj#, bi#)  logit# = LeakyRelu<alpha = 0.2>(e#)
        top# = ReduceMax(logit#)  shifted# = Sub(logit#, top#)  power# = Exp(shifted#)
        total# = ScatterND<reduction = "add">(none, lat, power#)  tj# = Gather(t#, lj)  sent# = Mul(tj#, power#)
        got# = ScatterND<reduction = "add">(blank, lat, sent#)  mean# = Div(got#, total#)  sum# = Add(mean#, bias#)
    """,
}


def written(model):
    layers = "".join(
        (LAYERS[model.config.architecture] + f"h{layer + 1} = Relu(sum#)").replace("#", str(layer)) for layer in (0, 1)
    )
    proto = parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 18]>
        scorer (float[N, F] x, int64[2, E] edges) => (float[N] scores)
        <int64 zero = {{0}}, int64 one = {{1}}, int64[1] second = {{1}}, int64[1] width = {{128}}, float unit = {{1}}>
        {{ {EDGES} h0 = Identity(x) {layers} out = Gemm(h2, weightscore, biasscore)  scores = Squeeze(out, second) }}
    """)
    for name, values in model.weights.items():
        proto.graph.initializer.append(numpy_helper.from_array(values, "".join(reversed(name.split(".")))))
    return proto.SerializeToString()


def exported(model):
    file, example = io.BytesIO(), (torch.zeros(3, model.input_width), torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]))
    with warnings.catch_warnings(action="ignore"):
        axes = {"x": [0], "edges": [1]}
        torch.onnx.export(oracle.like(model), example, file, input_names=list(axes), dynamic_axes=axes, dynamo=False)
    return file.getvalue()


FORMS = {"ONNX Runtime": written, "ONNX Runtime, PyG's": exported}


def scorer(form, model, threads=1):
    """A function from features and edges, as arrays, to scores."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = onnxruntime.InferenceSession(FORMS[form](model), options)
    return lambda x, edges: session.run(None, {"x": x, "edges": edges})[0]
