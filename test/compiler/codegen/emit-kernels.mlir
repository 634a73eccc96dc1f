// RUN: ingot-opt %s --ingot-emit-kernels --canonicalize --cse | FileCheck %s --implicit-check-not=kernel.gather
// RUN: ingot-opt %s --ingot-emit-kernels='width=4 column-width=4 least-lanes=8 lanes=32 narrow-indices' | FileCheck %s --check-prefix=LANES
// RUN: not ingot-opt %s --ingot-emit-kernels=width=0 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: widths must be positive

// Rows of 13 are cut at the broadcast's seam, and end in a narrower vector.
// CHECK-LABEL: kernel.func @bias groups 7
// CHECK: kernel.store {{.*}} : vector<8xf32>
// CHECK: kernel.store {{.*}} : vector<5xf32>
// Many lanes take one vector each, across rows, with indices in 32 bits.
// LANES-LABEL: kernel.func @bias groups 1 lanes 32
// LANES: arith.divui {{.*}} : i32
// LANES: kernel.store {{.*}}] : vector<4xf32>
// LANES: kernel.store {{.*}}] : f32
nn.routine map @bias {
^bb0(%x: tensor<7x13xf32>, %b: tensor<1x13xf32>):
  %0 = nn.broadcast %b : (tensor<1x13xf32>) -> tensor<7x13xf32>
  %1 = nn.add %x, %0 : tensor<7x13xf32>
  nn.yield %1 : tensor<7x13xf32>
}

// Splitting heads leaves the loads whole vectors.
// CHECK-LABEL: kernel.func @heads
// CHECK: kernel.load {{.*}} -> vector<8xf32>
nn.routine map @heads {
^bb0(%x: tensor<6x96xf32>):
  %0 = nn.slice %x axis 1 start 32 size 32 stride 1 : (tensor<6x96xf32>) -> tensor<6x32xf32>
  %1 = nn.reshape %0 : (tensor<6x32xf32>) -> tensor<6x2x16xf32>
  %2 = nn.transpose %1 [1, 0, 2] : (tensor<6x2x16xf32>) -> tensor<2x6x16xf32>
  nn.yield %2 : tensor<2x6x16xf32>
}

// An overwritten operand has one pointer.
// CHECK-LABEL: kernel.func @in_place
// CHECK-NEXT: ^bb0(%[[P:[a-z0-9]*]]: !kernel.ptr<f32>):
// CHECK: kernel.store {{.*}}, %[[P]][
// Sixteen vectors need sixteen lanes, and each is aligned.
// LANES-LABEL: kernel.func @in_place groups 1 lanes 16
// LANES: kernel.store {{.*}} {alignment = 4 : i64} : vector<4xf32>
nn.routine map @in_place overwrites [0] {
^bb0(%x: tensor<64xf32>):
  %0 = nn.neg %x : tensor<64xf32>
  nn.yield %0 : tensor<64xf32>
}

// Past 2^31 elements an index keeps its 64 bits.
// LANES-LABEL: kernel.func @huge
// LANES-NOT: i32
// LANES: kernel.store
nn.routine map @huge {
^bb0(%x: tensor<4294967296xf32>):
  %0 = nn.neg %x : tensor<4294967296xf32>
  nn.yield %0 : tensor<4294967296xf32>
}

// CHECK-LABEL: kernel.func @centre groups 5
// CHECK: scf.for {{.*}} iter_args
// CHECK: kernel.reduce_lanes max
// CHECK: scf.for
// CHECK: kernel.store
// LANES-LABEL: kernel.func @centre groups 5 lanes 32
// A lane's two vectors stay in its registers from the first walk to the second.
// LANES-COUNT-2: kernel.load
// LANES: kernel.reduce_lanes max
// LANES-NOT: kernel.load
// LANES: kernel.store
nn.routine row @centre {
^bb0(%x: tensor<5x256xf32>):
  %0 = nn.reduce max %x [1] : (tensor<5x256xf32>) -> tensor<5xf32>
  %1 = nn.reshape %0 : (tensor<5xf32>) -> tensor<5x1xf32>
  %2 = nn.broadcast %1 : (tensor<5x1xf32>) -> tensor<5x256xf32>
  %3 = nn.sub %x, %2 : tensor<5x256xf32>
  nn.yield %3 : tensor<5x256xf32>
}

// Each lane takes a whole row, if there are many and they are short.
// LANES-LABEL: kernel.func @short groups 64 lanes 32
// LANES-NOT: kernel.reduce_lanes
nn.routine row @short {
^bb0(%x: tensor<2048x64xf32>):
  %0 = nn.reduce sum %x [1] : (tensor<2048x64xf32>) -> tensor<2048xf32>
  nn.yield %0 : tensor<2048xf32>
}

// A lane takes twice as many elements of 16 bits.
// LANES-LABEL: kernel.func @narrow groups 2 lanes 32
// LANES: kernel.store {{.*}} {alignment = 8 : i64} : vector<8xf16>
nn.routine map @narrow {
^bb0(%x: tensor<512xf16>):
  %0 = nn.neg %x : tensor<512xf16>
  nn.yield %0 : tensor<512xf16>
}

// CHECK-LABEL: kernel.func @totals groups 8
// CHECK: iter_args({{.*}}) -> (vector<32xf32>)
// LANES-LABEL: kernel.func @totals groups 2 lanes 32
nn.routine column @totals {
^bb0(%x: tensor<5x256xf32>):
  %0 = nn.reduce sum %x [0] : (tensor<5x256xf32>) -> tensor<256xf32>
  nn.yield %0 : tensor<256xf32>
}

// Each group clears its own rows, then adds the updates that fall in them.
// CHECK-LABEL: kernel.func @embedding groups 16
// CHECK: kernel.store
// CHECK: kernel.load {{.*}} -> i32
// CHECK: scf.if
// CHECK: arith.addf
nn.routine scatter @embedding {
^bb0(%g: tensor<9x16xf32>, %i: tensor<9xi32>):
  %0 = nn.scatter_add %g, %i : (tensor<9x16xf32>, tensor<9xi32>) -> tensor<32x16xf32>
  nn.yield %0 : tensor<32x16xf32>
}

// CHECK: nn.routine matmul @for_the_target
nn.routine matmul @for_the_target {
^bb0(%x: tensor<4x4xf32>):
  %0 = nn.matmul %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  nn.yield %0 : tensor<4x4xf32>
}
