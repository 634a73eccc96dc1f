/// \file
/// The entry points for devices and contexts.

#include "test/simulator/libraries/driver/Driver.h"

#include <bit>
#include <cstdio>

using namespace ingot::sim;

static int attribute(CUdevice_attribute Which, const Settings &Machine) {
  switch (Which) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return Machine.Chip / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return Machine.Chip % 10;
  default:
    refuse(CUDA_ERROR_INVALID_VALUE, "attribute ", Which, " is not simulated");
  }
}

CUresult cuInit(unsigned Flags) {
  return driverCall(__func__, [&](Driver &D) {
    checkFlags(Flags, 0);
    D.initialize();
  });
}

CUresult cuDriverGetVersion(int *Version) {
  return driverCall(__func__, [&](Driver &) {
    required(Version) = Settings::fromEnvironment().DriverVersion;
  });
}

CUresult cuDeviceGetCount(int *Count) {
  return driverCall(__func__, [&](Driver &D) {
    required(Count) = D.settings().Visible.size();
  });
}

CUresult cuDeviceGet(CUdevice *Device, int Ordinal) {
  return driverCall(__func__, [&](Driver &D) {
    D.checkDevice(Ordinal);
    required(Device) = Ordinal;
  });
}

CUresult cuDeviceGetName(char *Name, int Size, CUdevice Device) {
  return driverCall(__func__, [&](Driver &D) {
    D.checkDevice(Device);
    if (Size <= 0)
      refuse(CUDA_ERROR_INVALID_VALUE, "there is no room for the name");
    std::snprintf(&required(Name), Size, "%s", DeviceName);
  });
}

CUresult cuDeviceGetUuid(CUuuid *Uuid, CUdevice Device) {
  return driverCall(__func__, [&](Driver &D) {
    D.checkDevice(Device);
    required(Uuid) =
        std::bit_cast<CUuuid>(uuidOf(D.settings().Visible[Device]));
  });
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Which,
                              CUdevice Device) {
  return driverCall(__func__, [&](Driver &D) {
    D.checkDevice(Device);
    required(Value) = attribute(Which, D.settings());
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *Handle, CUdevice Device) {
  return driverCall(__func__,
                    [&](Driver &D) { required(Handle) = D.retain(Device); });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice Device) {
  return driverCall(__func__, [&](Driver &D) { D.release(Device); });
}

CUresult cuCtxSetCurrent(CUcontext Handle) {
  return driverCall(__func__, [&](Driver &D) { D.setCurrent(Handle); });
}

CUresult cuCtxGetCurrent(CUcontext *Handle) {
  return driverCall(__func__, [&](Driver &D) {
    D.settings();
    required(Handle) = Driver::currentHandle();
  });
}

CUresult cuCtxGetDevice(CUdevice *Device) {
  return contextCall(__func__,
                     [&](Context &C) { required(Device) = C.Device; });
}

CUresult cuCtxSynchronize() {
  return contextCall(__func__, [](Context &C) { C.Queues.synchronizeAll(); });
}
