// Kernels.ptx and its cubins, laid out as protobuf lays out a CudaTarget.

.macro cubin chip, label, file
  .byte 0x0a
  .uleb128 3f - 1f
1:
  .byte 0x08, \chip, 0x12
  .uleb128 3f - \label
  .globl \label
\label:
  .incbin "\file"
3:
.endm

  .section .rodata
  cubin 80, Cubin80, Kernels80.cubin
  cubin 90, Cubin90, Kernels90.cubin

  .byte 0x12
  .uleb128 1f - Ptx
  .globl Ptx
Ptx:
  .incbin "Kernels.ptx"
1:
  .byte 0

  .section .note.GNU-stack, "", %progbits
