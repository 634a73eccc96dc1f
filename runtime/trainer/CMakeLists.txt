find_package(CLI11 REQUIRED)

add_custom_command(
  OUTPUT log/event.pb.cc log/event.pb.h
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/log/event.proto
  DEPENDS log/event.proto)
set_source_files_properties(log/event.pb.cc PROPERTIES COMPILE_OPTIONS -w)

# The commands of a compiled model, and all that they keep and report.
ingot_runtime_library(IngotTrainer
  checkpoint/Checkpoint.cpp
  checkpoint/CheckpointDraft.cpp
  checkpoint/DiskRoom.cpp
  checkpoint/FolderLock.cpp
  checkpoint/Forward.cpp
  checkpoint/History.cpp
  checkpoint/Layout.cpp
  checkpoint/Migration.cpp
  checkpoint/RunFacts.cpp
  checkpoint/RunFolder.cpp
  checkpoint/RunOwner.cpp
  checkpoint/Saver.cpp
  checkpoint/Transfer.cpp
  checkpoint/UnusedWeights.cpp
  checkpoint/WeightFiles.cpp
  checkpoint/WeightSource.cpp
  checkpoint/Weights.cpp
  cli/CommandLine.cpp
  cli/Flags.cpp
  log/EventLog.cpp
  log/MetricsLog.cpp
  log/Progress.cpp
  loop/Commands.cpp
  loop/Criterion.cpp
  loop/Feeder.cpp
  loop/Formula.cpp
  loop/Lengths.cpp
  loop/Loading.cpp
  loop/Loop.cpp
  loop/Plan.cpp
  options/Functions.cpp
  options/Options.cpp
  options/Requirements.cpp
  predict/Cells.cpp
  predict/Decoder.cpp
  predict/Generate.cpp
  predict/Predict.cpp
  predict/Predictor.cpp
  predict/Results.cpp
  probe/Diagnosis.cpp
  probe/FindNan.cpp
  probe/ValueRange.cpp
  probe/Replay.cpp
  probe/Trail.cpp
  profile/ChromeTrace.cpp
  profile/Profile.cpp
  profile/Profiler.cpp
  profile/Split.cpp
  profile/Summary.cpp
  profile/Timeline.cpp
  profile/Verdict.cpp
  replicas/Agreement.cpp
  replicas/Bandwidth.cpp
  replicas/Environment.cpp
  log/event.pb.cc)
target_link_libraries(IngotTrainer
  PUBLIC IngotEngine IngotIo
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

# Only `main`, which needs a compiled model's object to define IngotImage.
ingot_runtime_library(IngotRuntimeMain cli/Main.cpp)
target_link_libraries(IngotRuntimeMain PUBLIC IngotTrainer)
