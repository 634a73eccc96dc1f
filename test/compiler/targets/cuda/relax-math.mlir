// RUN: ingot-opt %s --ingot-relax-math | FileCheck %s

!f = tensor<8xf32>
!h = tensor<8xbf16>
nn.global state @x : !f
nn.global state @h : !h

// What reaches f32 stays exact, even if it is rounded too.
// CHECK-LABEL: nn.entry initialize
// CHECK-NOT: approximate
nn.entry initialize {
  %x = nn.read @x : !f
  %0 = nn.exp %x : !f
  %1 = nn.cast %0 : (!f) -> !h
  nn.write @h = %1 : !h
  nn.write @x = %0 : !f
}

// A sum could cancel the few digits of the hardware's tanh, but not those of its exp.
// CHECK-LABEL: nn.entry train
// CHECK: nn.exp %{{[0-9]+}} {nn.approximate}
// CHECK: nn.tanh %{{[0-9]+}} :
// CHECK: nn.tanh %{{[0-9]+}} {nn.approximate}
nn.entry train {
  %x = nn.read @x : !f
  %0 = nn.exp %x : !f
  %1 = nn.tanh %x : !f
  %2 = nn.sub %0, %1 : !f
  %3 = nn.tanh %2 : !f
  %4 = nn.mul %3, %x : !f
  %5 = nn.cast %4 : (!f) -> !h
  nn.write @h = %5 : !h
}

// CHECK-LABEL: nn.entry evaluate
// CHECK-NOT: nn.tanh
// CHECK: nn.sigmoid %{{[0-9]+}} {nn.approximate}
// CHECK-NOT: nn.tanh
nn.entry evaluate {
  %x = nn.read @x : !f
  %one = nn.constant dense<1.0> : !f
  %0 = nn.tanh %x : !f
  %1 = nn.add %0, %one : !f
  %2 = nn.cast %1 : (!f) -> !h
  nn.write @h = %2 : !h
}
