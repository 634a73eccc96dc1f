// Every op of the nn dialect, by family.

include "dialects/nn/CompositeOps.td"
include "dialects/nn/ElementwiseOps.td"
include "dialects/nn/ProgramOps.td"
include "dialects/nn/ReductionOps.td"
include "dialects/nn/ShapeOps.td"
include "dialects/nn/SourceOps.td"
include "dialects/nn/TrainingOps.td"
include "dialects/nn/WindowOps.td"
