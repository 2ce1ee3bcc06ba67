"""The examples with which each `--help` page opens."""

PAGES = {
    "opwright": """
# Will atc compile this model for my chip?
opwright check net.onnx --soc Ascend310P3
# atc failed. Why?
opwright explain atc.log
# Rewrite the model so that atc takes it.
opwright fix net.onnx -o fixed.onnx
""",
    "opwright check": """
# Will atc compile this model for my chip?
opwright check net.onnx --soc Ascend310P3 --input_shape x:1,3,224,224
# Check a whole atc command: put `opwright check` in front of it.
opwright check atc --model=net.onnx --framework=5 --output=net \\
    --soc_version=Ascend310P3
# Check every model, script and op list in this folder.
opwright check .
""",
    "opwright plan": """
# Which .om files would `atc --singleop ops.json` write into out/?
opwright plan ops.json --output out
""",
    "opwright explain": """
# Find the cause in the log of a failed atc run.
opwright explain atc.log --model net.onnx
# What does this error code of atc mean?
opwright explain E10027
# What does this rule of `opwright check` mean?
opwright explain incompatible-inputs
""",
    "opwright ops": """
# Show the inputs, outputs and attrs of one op.
opwright ops Conv2D
# Search for an op whose exact name you do not know.
opwright ops rms norm
""",
    "opwright targets": """
# List the chips.
opwright targets
# For which dtypes does this chip have a kernel of Conv2D?
opwright targets Ascend310P3 --op Conv2D
""",
    "opwright snapshot": """
# On a machine with CANN, save what Opwright needs of it.
opwright snapshot --toolkit /usr/local/Ascend/cann -o cann.snapshot
# On any other machine, check against that file.
opwright check net.onnx --soc Ascend310P3 --toolkit cann.snapshot
""",
    "opwright shapes": """
# Which input sizes does this model accept, and what comes out?
opwright shapes net.onnx
# List the shape of every tensor for a batch of 4.
opwright shapes net.onnx --dim batch=4 --all
""",
    "opwright fix": """
# Write a model that atc takes, and that computes the same.
opwright fix net.onnx -o fixed.onnx
# Also give the input a fixed shape, and use opset 13.
opwright fix net.onnx -o fixed.onnx --input_shape x:1,3,224,224 --opset 13
""",
    "opwright precision": """
# Run the model on your data, and write a file for atc's --keep_dtype.
opwright precision net.onnx --soc Ascend310P3 --input x=cat.npy -o keep.cfg
""",
    "opwright show": """
# Print the inputs, the outputs and the number of each op.
opwright show net.onnx
# Draw the graph in a page that works offline.
opwright show net.onnx -o net.html
""",
    "opwright diff": """
# What did `opwright fix` change?
opwright diff net.onnx fixed.onnx
# What did one of GE's passes change? Print only the totals.
opwright diff ge_proto_00001.txt ge_proto_00002.txt --format summary
""",
    "opwright convert": """
# Turn a model into a GE graph, for `atc --framework=1`.
opwright convert net.onnx net.air --input_shape x:1,3,224,224
# List each distinct op of a graph, for `atc --singleop`.
opwright convert net.air ops.json
""",
    "opwright gen": """
# Write or update an operator project for each op in a Python file.
opwright gen project my_ops.py --soc Ascend910B1 -o ops
# Write a REG_OP header for each op in a Python file.
opwright gen proto my_ops.py -o op_proto/
# Write an op list that tries Add on two shapes.
opwright gen oplist Add --shape 8,16 --shape 1024 -o ops.json
""",
    "opwright gen project": """
# Write or update an operator project for each op in a Python file.
opwright gen project my_ops.py --soc Ascend910B1 -o ops
# In CI: fail if a generated file is stale.
opwright gen project my_ops.py --soc Ascend910B1 -o ops --check
""",
    "opwright gen proto": """
# Write a REG_OP header for each op in a Python file.
opwright gen proto my_ops.py -o op_proto/
""",
    "opwright gen opdef": """
# Write an AscendC OpDef class for each op in a Python file.
opwright gen opdef my_ops.py --soc Ascend910B1 -o op_host/
""",
    "opwright gen msopgen": """
# Write the JSON file from which msopgen starts a project.
opwright gen msopgen my_ops.py -o my_ops.json
""",
    "opwright gen python": """
# Turn a REG_OP header into Python declarations.
opwright gen python my_op.h -o my_ops.py
""",
    "opwright gen oplist": """
# Write an op list that tries Add on two shapes, in float16.
opwright gen oplist Add --shape 8,16 --shape 1024 --dtype float16 -o ops.json
""",
    "opwright gen schema": """
# Write a schema, with which an editor completes and checks op lists.
opwright gen schema -o op-list.schema.json
""",
    "opwright gen functions": """
# Write functions.h and functions.cc for the op YAML under ops/.
opwright gen functions ops -o generated
""",
    "opwright gen api": """
# Write the API layer for the op YAML under ops/.
opwright gen api ops -o generated
""",
    "opwright gen templates": """
# Copy the templates into a folder, where you can edit them.
opwright gen templates -o templates
# Generate code from your copies.
opwright gen proto my_ops.py --templates templates
""",
    "opwright completion": """
# bash: add this line to ~/.bashrc.
eval "$(opwright completion bash)"
# zsh: add this line to ~/.zshrc, after `compinit`.
eval "$(opwright completion zsh)"
# fish: add this line to ~/.config/fish/config.fish.
opwright completion fish | source
# PowerShell: add this line to the file that $PROFILE names.
opwright completion powershell | Out-String | Invoke-Expression
""",
}
