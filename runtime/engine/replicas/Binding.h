/// \file
/// The cores that mpirun gives a process when it is not asked to.

#ifndef INGOT_RUNTIME_ENGINE_REPLICAS_BINDING_H
#define INGOT_RUNTIME_ENGINE_REPLICAS_BINDING_H

namespace ingot::runtime {

/// Unless told otherwise, mpirun binds each process to one core. This frees the
/// process from that, but from no binding that the user has asked for. It must
/// have joined its job.
void undoDefaultBinding();

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_REPLICAS_BINDING_H
