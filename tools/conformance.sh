#!/usr/bin/env bash
# Compares the build with PyTorch's own test tables, and with the libraries whose files and models
# it reads. The arguments go to conformance/compare.py, and with --ops, that is all that runs.
set -euo pipefail
cd "$(dirname "$0")/.."

# The tables import expecttest, which comes from PyPI.
PYTHONPATH=$(tools/pypi_folder.sh expecttest)
export PYTHONPATH
status=0
tools/with_pytorch.sh python conformance/compare.py build/conformance.json "$@" || status=$?
[[ $* != *--ops* ]] || exit "$status"
for table in modules optimizers distributions; do
  tools/with_pytorch.sh python "conformance/$table.py" || status=$?
done
quick=()
[[ $* != *--every* ]] || quick=(--quick)
for table in files tables pictures tokens text; do
  tools/with_transformers.sh python "conformance/$table.py" || status=$?
done
for table in tokens_folders families; do
  tools/with_transformers.sh python "conformance/$table.py" "${quick[@]}" || status=$?
done
tools/with_transformers.sh python conformance/chat_templates.py "${quick[@]}" \
  "$(tools/pypi_folder.sh trl==1.21.0)" || status=$?
tools/with_transformers.sh python conformance/chat_replies.py || status=$?
tools/with_openai.sh python conformance/chat_client.py || status=$?

# Each package comes without its dependencies, which would bring a second PyTorch.
pypi_path() { for package; do tools/pypi_folder.sh "$package"; done | paste -sd:; }
PYTHONPATH=$(pypi_path sentencepiece) tools/with_transformers.sh python \
  conformance/tokens_vocabularies.py "${quick[@]}" || status=$?
for table in derivatives module_tools; do
  tools/with_pytorch.sh python "conformance/$table.py" || status=$?
done
peers=$(pypi_path tensorboard==2.22.0 protobuf absl-py pillow)
PYTHONPATH=$peers tools/with_pytorch.sh python conformance/event_files.py || status=$?
tools/packages.sh speech
peers=
[[ $* == *--every* ]] || peers=$(pypi_path sentence-transformers==5.5.1 scikit-learn scipy joblib \
  cloudpickle threadpoolctl narwhals)
PYTHONPATH=$peers tools/with_transformers.sh python conformance/tasks.py "${quick[@]}" || status=$?
peers=$(pypi_path peft==0.22.0 accelerate==1.16.0 psutil)
PYTHONPATH=$peers tools/with_transformers.sh python conformance/adapters.py || status=$?
peers=$(pypi_path jsonschema==4.26.0 jsonschema-specifications referencing rpds-py attrs \
  rfc3339-validator rfc3986-validator six)
PYTHONPATH=$peers tools/with_transformers.sh python conformance/schemas.py "${quick[@]}" || status=$?
for table in gguf_files gguf_models; do
  PYTHONPATH=$(pypi_path gguf==0.19.0) tools/with_transformers.sh python "conformance/$table.py" ||
    status=$?
done
for table in onnx_nodes onnx_resize; do
  tools/with_onnxruntime.sh python "conformance/$table.py" || status=$?
done
for table in onnx_random onnx_models onnx_published onnx_exporters onnx_quantized; do
  tools/with_onnxruntime.sh python "conformance/$table.py" "${quick[@]}" || status=$?
done
tools/with_scikit_learn.sh python conformance/classical.py "${quick[@]}" || status=$?
tools/with_onnxruntime.sh python conformance/tasks_onnx.py "${quick[@]}" || status=$?
[[ $* == *--every* ]] || tools/with_transformers.sh python conformance/doc_snippets.py || status=$?
exit "$status"
