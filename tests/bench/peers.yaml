# The peers, which only ./run bench needs.
channels: [conda-forge]
dependencies:
  - python=3.12
  - libblas=*=*openblas
  - scikit-learn
  - pytorch-cpu
  - gpytorch
  - pandas
  - pyarrow
  - psycopg
  - fastapi
  - uvicorn
  - uvloop
  - httptools
  - orjson
  - onnxruntime
  - skl2onnx
  - r-ranger
  - jsonschema
  - pyyaml
