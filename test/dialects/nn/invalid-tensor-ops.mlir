// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<0xf32>) {
  // expected-error@+1 {{non-empty tensor of static shape}}
  %0 = nn.neg %x : tensor<0xf32>
  return
}

// -----

func.func @f() {
  // expected-error@+1 {{needs one value for all elements}}
  %0 = nn.constant dense<[1, 2]> : tensor<2xi32>
  return
}

// -----

func.func @f() {
  // expected-error@+1 {{needs dense elements}}
  %0 = nn.data sparse<[[0]], [1]> : tensor<2xi32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+1 {{same element count}}
  %0 = nn.reshape %x : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+1 {{cannot stretch an axis of size 2}}
  %0 = nn.broadcast %x : (tensor<2x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+2 {{must name each axis once}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.transpose %x [1, 1] : (tensor<2x3xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+2 {{incompatible with return type}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+2 {{there is no axis 2}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.slice %x axis 2 start 0 size 1 stride 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+2 {{distinct places among 3}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.slice %x axis 1 start 0 size 2 stride -1 : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f() {
  // expected-error@+2 {{nothing to join}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = "nn.concat"() <{axis = 0}> : () -> tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+2 {{there is no axis 2}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.concat %x, %x axis 2 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>, %y: tensor<3x3xf32>) {
  // expected-error@+2 {{differ only along axis 1}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.concat %x, %y axis 1 : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @f(%x: tensor<f32>, %i: tensor<2xi32>) {
  // expected-error@+2 {{the table needs an axis}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.gather %x, %i : (tensor<f32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+2 {{must ascend and exist}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.reduce sum %x [1, 0] : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+2 {{cannot multiply}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.matmul %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>, %i: tensor<2xi32>) {
  // expected-error@+1 {{needs a table with an axis}}
  %0 = nn.scatter_add %x, %i : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>, %i: tensor<2xi32>) {
  // expected-error@+1 {{one row of updates for each index}}
  %0 = nn.scatter_add %x, %i : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<7x4xf32>
  return
}

// -----

func.func @f(%x: tensor<f32>) {
  // expected-error@+1 {{the input needs an axis}}
  %0 = nn.softmax %x : tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>, %i: tensor<3xi32>) {
  // expected-error@+2 {{each row of logits needs one label}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.cross_entropy %x, %i : (tensor<2x3xf32>, tensor<3xi32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+2 {{takes [batch, time, heads, size]}}
  // expected-error@+1 {{failed to infer returned types}}
  %0:2 = nn.attention %x, %x, %x {causal = false, scale = 1.0} : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2xf32>)
  return
}

// -----

func.func @f(%q: tensor<1x4x2x8xf32>, %k: tensor<1x5x2x8xf32>) {
  // expected-error@+2 {{do not fit the query}}
  // expected-error@+1 {{failed to infer returned types}}
  %0:2 = nn.attention %q, %k, %q {causal = false, scale = 1.0} : (tensor<1x4x2x8xf32>, tensor<1x5x2x8xf32>, tensor<1x4x2x8xf32>) -> (tensor<1x4x2x8xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @f(%q: tensor<1x4x2x8xf32>, %k: tensor<1x5x2x8xf32>, %m: tensor<1x2x5x4xi1>) {
  // expected-error@+2 {{what is kept must be}}
  // expected-error@+1 {{failed to infer returned types}}
  %0:2 = nn.attention %q, %k, %k mask %m {causal = false, scale = 1.0} : (tensor<1x4x2x8xf32>, tensor<1x5x2x8xf32>, tensor<1x5x2x8xf32>, tensor<1x2x5x4xi1>) -> (tensor<1x4x2x8xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @f(%q: tensor<1x4x2x8xf32>, %k: tensor<1x5x2x8xf32>, %l: tensor<1x2x4xf32>) {
  // expected-error@+2 {{do not fit the attention}}
  // expected-error@+1 {{failed to infer returned types}}
  %0:3 = nn.attention_grad %q, %k, %k, %k, %l, %l {causal = false, scale = 1.0} : (tensor<1x4x2x8xf32>, tensor<1x5x2x8xf32>, tensor<1x5x2x8xf32>, tensor<1x5x2x8xf32>, tensor<1x2x4xf32>, tensor<1x2x4xf32>) -> (tensor<1x4x2x8xf32>, tensor<1x5x2x8xf32>, tensor<1x5x2x8xf32>)
  return
}

// -----

func.func @f(%x: tensor<4x4xf32>) {
  // expected-error@+1 {{lie within their operands}}
  %0:2 = nn.gemm %x at 1 [0, 4, 1], %x at 0 [0, 4, 1] depth 4 then none : (tensor<4x4xf32>, tensor<4x4xf32>) -> (tensor<1x4x4xf32>, tensor<8xui8>)
  return
}

// -----

func.func @f(%x: tensor<4x4xf32>) {
  // expected-error@+1 {{a bias of the wrong size}}
  %0:2 = nn.gemm %x at 0 [0, 4, 1], %x at 0 [0, 4, 1] depth 4 bias %x then none : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> (tensor<1x4x4xf32>, tensor<8xui8>)
  return
}

// -----

func.func @precision(%x: tensor<4x4xf16>) {
  // expected-error@+2 {{failed to infer}}
  // expected-error@+1 {{cannot multiply 'f16' in bf16}}
  %0 = nn.matmul %x, %x in bf16 : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf32>
  return
}

// -----

func.func @mixed(%x: tensor<4x4xbf16>, %sum: tensor<4x4xf32>) {
  // expected-error@+1 {{has types that no library combines}}
  %0:2 = nn.gemm %x at 0 [0, 4, 1], %x at 0 [0, 4, 1] depth 4 addend %sum then none : (tensor<4x4xbf16>, tensor<4x4xbf16>, tensor<4x4xf32>) -> (tensor<1x4x4xbf16>, tensor<8xui8>)
  return
}

// -----

func.func @f(%a0: tensor<2x3xf32>, %a1: tensor<2x3xi32>) {
  // expected-error@+1 {{needs a table for each row of indices}}
  %0 = nn.pick_grad %a0, %a1 : (tensor<2x3xf32>, tensor<2x3xi32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @f(%a0: tensor<2x3xf32>) {
  // expected-error@+2 {{cannot take 4 of 3 in order}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.argsort %a0 {count = 4, descending = false} : (tensor<2x3xf32>) -> tensor<2x4xi32>
  return
}

// -----

func.func @f(%a0: tensor<2x3xf32>, %a1: tensor<5x4x6xf32>, %a2: tensor<2xi32>) {
  // expected-error@+2 {{each choice needs a row that fits the weight}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.experts %a0, %a1, %a2 : (tensor<2x3xf32>, tensor<5x4x6xf32>, tensor<2xi32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @f(%a0: tensor<2x3xf32>, %a1: tensor<2x6xf32>, %a2: tensor<3xi32>) {
  // expected-error@+1 {{needs two rows that fit the weight for each choice}}
  %0 = nn.experts_grad %a0, %a1, %a2 : (tensor<2x3xf32>, tensor<2x6xf32>, tensor<3xi32>) -> tensor<5x3x6xf32>
  return
}

// -----

func.func @f(%a0: tensor<2x3xf32>, %a1: tensor<5x3x6xf32>, %a2: tensor<2xi32>, %a3: tensor<4xi32>) {
  // expected-error@+2 {{the operands do not fit 3 groups of 2 places}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.grouped_matmul %a0, %a1, %a2, %a3 : (tensor<2x3xf32>, tensor<5x3x6xf32>, tensor<2xi32>, tensor<4xi32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @f(%a0: tensor<9x3xf32>, %a1: tensor<2x3xf32>, %a2: tensor<3xi32>) {
  // expected-error@+1 {{needs one row of updates for each index}}
  %0 = nn.put_rows %a0, %a1, %a2 : (tensor<9x3xf32>, tensor<2x3xf32>, tensor<3xi32>) -> tensor<9x3xf32>
  return
}

// -----

func.func @f(%a0: tensor<2x3xi32>, %a1: tensor<5xi32>) {
  // expected-error@+1 {{needs as many limits for each sorted row}}
  %0 = nn.count_below %a0, %a1 : (tensor<2x3xi32>, tensor<5xi32>) -> tensor<5xi32>
  return
}

// -----

func.func @f(%a0: tensor<2xf32>, %a1: tensor<2xf32>, %a2: tensor<2xf32>, %a3: tensor<2xf32>) {
  // expected-error@+1 {{needs an nn.incoming}}
  %0 = nn.custom_gradient %a0, %a1, %a2, %a3 : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error@+1 {{has no axis 1}}
  %0 = nn.cumsum %x axis 1 : tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x1x8xf32>) {
  // expected-error@+2 {{a window must be causal}}
  // expected-error@+1 {{failed to infer returned types}}
  %0:2 = nn.attention %x, %x, %x {causal = false, scale = 1.0, window = 2} : (tensor<1x4x1x8xf32>, tensor<1x4x1x8xf32>, tensor<1x4x1x8xf32>) -> (tensor<1x4x1x8xf32>, tensor<1x1x4xf32>)
  return
}
