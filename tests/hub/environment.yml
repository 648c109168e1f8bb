# For the scripts here alone; docs/performance.md and docs/search.md have the commands.
name: fusescope-hub
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - onnx=1.21
  - onnxruntime=1.26.*=*cpu
  - pytorch-cpu=2.10
  - torchvision=0.26
  - timm
  - transformers=5.17
