- id: opwright
  name: opwright check
  description: Check Ascend op lists, operator projects, graphs, models and the atc commands in scripts
  entry: opwright check --skip-unrelated --allow-python
  args: ["--"]
  language: python
  additional_dependencies: [".[onnx,codegen]"]
  files: (?i)\.(json|h|hpp|cpp|cc|ini|ya?ml|air|om|onnx|mindir|sh|bash)$
  # One process uses every core by itself.
  require_serial: true
