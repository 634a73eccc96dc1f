// RUN: ingot-opt %s --ingot-spread-rows | FileCheck %s
// RUN: sed 's/^\(  %last = nn.loop 9\)/\1 lean/' %s | ingot-opt --ingot-spread-rows | FileCheck %s --check-prefix=LEAN
// LEAN-NOT: nn.concat
// LEAN: nn.loop 9 lean

nn.global input @x : tensor<32x256xf32>
nn.global parameter @crowded : tensor<256x256xf32>
nn.global state @last : tensor<32x256xf32>

// CHECK:      %[[WIDE:.*]] = nn.concat {{.*}} -> tensor<256x272xf32>
// CHECK:      nn.loop 9 {{.*}} fixed(%[[WIDE]])
// CHECK:        %[[READ:.*]] = nn.read @fixed$0 : tensor<256x272xf32>
// CHECK-NEXT:   %[[OWN:.*]] = nn.slice %[[READ]] axis 1 start 0 size 256
// CHECK:        nn.matmul %{{.*}}, %[[OWN]]
nn.entry train rows 32 {
  %x = nn.read @x : tensor<32x256xf32>
  %w = nn.read @crowded : tensor<256x256xf32>
  %last = nn.loop 9 carried(%x) fixed(%w) {
    %own = nn.read @fixed$0 : tensor<256x256xf32>
    %h = nn.read @carried$0 : tensor<32x256xf32>
    %next = nn.matmul %h, %own : (tensor<32x256xf32>, tensor<256x256xf32>) -> tensor<32x256xf32>
    nn.write @carried$0 = %next : tensor<32x256xf32>
  } : (tensor<32x256xf32>, tensor<256x256xf32>) -> tensor<32x256xf32>
  nn.write @last = %last : tensor<32x256xf32>
}
