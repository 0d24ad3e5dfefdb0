#!/usr/bin/env bash
# Runs a command with scikit-learn, LightGBM, XGBoost and their exporters, on top of ONNX Runtime.
set -euo pipefail

tools=$(dirname "$0")
for package in scikit-learn==1.9.1 scipy joblib cloudpickle threadpoolctl narwhals \
  lightgbm==4.7.0 xgboost-cpu==3.4.1 skl2onnx==1.20.0 onnxmltools==1.16.0; do
  PYTHONPATH=$("$tools/pypi_folder.sh" "$package")${PYTHONPATH:+:$PYTHONPATH}
done
export PYTHONPATH
exec "$tools/with_onnxruntime.sh" "$@"
