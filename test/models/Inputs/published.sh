#!/usr/bin/env bash
# Builds a small instance of a shipped model for a target, runs it, and has
# oracle.py judge it. It works in the current folder, which must be empty.
#
# Usage: published.sh PYTHON TARGET gpt2|llama|lora|muon|resnet|masked PRECISION...
set -euo pipefail

inputs=$(dirname "$0")
models=$inputs/../../../models
python=$1 target=$2 model=$3
shift 3

network=$model
stream=(--set corpus=stream.npy)
llama=(vocab=23 width=24 hidden=40 heads=6 kv_heads=2 depth=2 context=7)
case $model in
  gpt2)
    sizes=(vocab=23 positions=9 width=12 heads=3 depth=2 context=7 shuffled=false)
    data=("${stream[@]}")
    ;;
  llama | muon) sizes=("${llama[@]}" tied=false shuffled=false) data=("${stream[@]}") network=llama ;;
  lora) sizes=("${llama[@]}" rank=4 alpha=2 shuffled=false 'held=last(0.1)') data=(--set dir=.) ;;
  resnet) sizes=(classes=3 size=21 width=4 'blocks=[1, 2]' augment=false) data=() ;;
  masked) sizes=() data=() ;;
esac

oracle() { OPENBLAS_NUM_THREADS=1 "$python" -B "$inputs/oracle.py" "$@"; }

# build FILE EXECUTABLE SETTING...
build() {
  local defines=()
  for setting in "${sizes[@]}" batch=3 "${@:3}"; do defines+=(-D "$setting"); done
  ingot build "$1" -o "$2" --target "$target" "${defines[@]}"
}

# step EXECUTABLE WEIGHTS RUN FLAG...
step() { "./$1" train --threads 2 --weights "$2" --out "$3" "${data[@]}" "${@:4}"; }

oracle write "$network"
cat >probe.ingot <<END
import "$models/$model.ingot"
optimizer keep_gradient(weight, grad) { return grad }
END

for precision; do
  settings=("precision=$precision")
  # A dynamic scale may skip the first step.
  [[ $precision != f16 ]] || settings+=(loss_scale=256)
  if [[ $model == masked ]]; then
    build "$inputs/masked.ingot" probe "${settings[@]}"
  else
    build probe.ingot probe "${settings[@]}" 'optimizer=keep_gradient()' clip=none
  fi
  step probe start.safetensors "$precision" --steps 1

  if [[ $model == muon ]]; then
    build "$models/muon.ingot" muon "${settings[@]}" steps=2
    step muon start.safetensors one --overwrite --stop-after 1
    step muon start.safetensors two --overwrite
    step probe one/weights.safetensors second --overwrite --steps 1
    oracle muon one two "$precision" second
  fi
  oracle gradients "$network" "$precision" "$precision"
  if [[ $model != masked ]]; then
    ./probe predict --threads 2 --weights start.safetensors --input rows.npy -o logits.npy
    oracle outputs "$network" logits.npy "$precision"
  fi
done
