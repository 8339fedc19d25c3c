"""ONNX graphs: checked, and then run by ONNX Runtime in a process of their own. Importing this loads no torch."""
