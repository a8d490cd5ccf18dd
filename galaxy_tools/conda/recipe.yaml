# rattler-build build --recipe galaxy_tools/conda/recipe.yaml -c conda-forge
context:
  version: "0.1.0"

recipe:
  name: bfactor
  version: ${{ version }}

source:
  path: ../..

outputs:
  - package:
      name: bfactor
    build:
      noarch: python
      script: python -m pip install . --no-deps --no-build-isolation
      python:
        entry_points:
          - bfactor = bfactor_core.cli.main:run
    requirements:
      host:
        - python 3.11.*
        - pip
        - setuptools >=77
      run:
        - python >=3.11
        - biotite >=1.5
        - gemmi >=0.7.5
        - jinja2 >=3.1
        - llvmlite >=0.44
        - matplotlib-base >=3.8
        - numba >=0.61
        - numpy >=2.0
        - onnxruntime >=1.20
        - platformdirs >=4
        - scipy >=1.13
        - threadpoolctl >=3.5
        - tqdm >=4.66
    tests:
      - script:
          - bfactor compile
          - bfactor models

  - package:
      name: bfactor-train
    build:
      noarch: generic
    requirements:
      run:
        - ${{ pin_subpackage("bfactor", exact=True) }}
        - aaindex >=1.3
        - keras >=3.16
        - scikit-learn >=1.6
        - skl2onnx >=1.19
        - skrebate >=0.8
        - tensorflow
        - tf2onnx >=1.17

about:
  summary: Predict protein B-factors from structure or sequence
  license: MIT
  license_file: LICENSE
