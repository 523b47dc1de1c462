// RUN: sinter-opt %s --split-input-file --run=main | FileCheck %s --match-full-lines

// Scalars of every kind.
// CHECK:      -1
// CHECK-NEXT: 18446744073709551615
// CHECK-NEXT: 1
// CHECK-NEXT: 340282366920938463426481119284349108225
// CHECK-NEXT: 0.333252
// CHECK-NEXT: nan
// CHECK-NEXT: -0
// CHECK-NEXT: -5+10i
func.func @main() -> (i8, index, i1, i200, f16, f64, f32, complex<f64>) {
  %byte = arith.constant 255 : i8
  %index = arith.index_cast %byte : i8 to index
  %true = arith.cmpi eq, %byte, %byte : i8
  %word = arith.constant 18446744073709551615 : i200
  %square = arith.muli %word, %word : i200
  %one = arith.constant 1.0 : f16
  %three = arith.constant 3.0 : f16
  %third = arith.divf %one, %three : f16
  %zero = arith.constant 0.0 : f64
  %nan = arith.divf %zero, %zero : f64
  %single = arith.truncf %zero : f64 to f32
  %negative = arith.negf %single : f32
  %a = complex.constant [1.0, 2.0] : complex<f64>
  %b = complex.constant [3.0, 4.0] : complex<f64>
  %product = complex.mul %a, %b : complex<f64>
  return %byte, %index, %true, %square, %third, %nan, %negative, %product
      : i8, index, i1, i200, f16, f64, f32, complex<f64>
}

// -----

// Vectors work lane by lane, and a select takes poison only from the side that it chooses.
// CHECK:      [2, 4, 0]
// CHECK-NEXT: [0, 0, 1]
// CHECK-NEXT: [9, 2, 1, 1]
func.func @main() -> (vector<3xi8>, vector<3xi1>, vector<4xi8>) {
  %one = arith.constant dense<1> : vector<3xi8>
  %zero = arith.constant dense<0> : vector<3xi8>
  %amounts = arith.constant dense<[1, 2, -1]> : vector<3xi8>
  %shifted = arith.shli %one, %amounts : vector<3xi8>
  %sum, %carry = arith.addui_extended %amounts, %one : vector<3xi8>, vector<3xi1>
  %safe = arith.select %carry, %zero, %shifted : vector<3xi1>, vector<3xi8>
  %nine = spirv.Constant 9 : i8
  %changed = spirv.CompositeInsert %nine, %amounts[2 : i32] : i8 into vector<3xi8>
  %mixed = spirv.VectorShuffle [2 : i32, 1 : i32, 3 : i32, 0 : i32] %changed, %one
      : vector<3xi8>, vector<3xi8> -> vector<4xi8>
  return %safe, %carry, %mixed : vector<3xi8>, vector<3xi1>, vector<4xi8>
}

// -----

// A tensor is a value: inserting leaves the original as it was.
// CHECK:      [
// CHECK-NEXT:   [0, 1, 2],
// CHECK-NEXT:   [1, 2, 3]
// CHECK-NEXT: ]
// CHECK-NEXT: [
// CHECK-NEXT:   [0, 1, 2],
// CHECK-NEXT:   [3, 2, 2]
// CHECK-NEXT: ]
// CHECK-NEXT: [
// CHECK-NEXT:   {{\[\[}}3], [2]]
// CHECK-NEXT: ]
// CHECK-NEXT: 2
func.func @main() -> (tensor<2x?xindex>, tensor<2x?xindex>, tensor<1x2x1xindex>, index) {
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  %sums = tensor.generate %three {
  ^bb0(%i: index, %j: index):
    %sum = arith.addi %i, %j : index
    tensor.yield %sum : index
  } : tensor<2x?xindex>
  %pair = tensor.from_elements %three, %two : tensor<2xindex>
  %changed = tensor.insert_slice %pair into %sums[1, 0] [1, 2] [1, 2] : tensor<2xindex> into tensor<2x?xindex>
  %cube = tensor.expand_shape %pair [[0, 1, 2]] output_shape [1, 2, 1] : tensor<2xindex> into tensor<1x2x1xindex>
  %unranked = tensor.cast %sums : tensor<2x?xindex> to tensor<*xindex>
  %rank = tensor.rank %unranked : tensor<*xindex>
  return %sums, %changed, %cube, %rank : tensor<2x?xindex>, tensor<2x?xindex>, tensor<1x2x1xindex>, index
}

// -----

// Filling a tensor one element at a time takes linear time: each insert writes over the last.
// CHECK: 999999
func.func @main() -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %count = arith.constant 1000000 : index
  %empty = tensor.empty(%count) : tensor<?xindex>
  %full = scf.for %i = %zero to %count step %one iter_args(%partial = %empty) -> tensor<?xindex> {
    %next = tensor.insert %i into %partial[%i] : tensor<?xindex>
    scf.yield %next : tensor<?xindex>
  }
  %last = arith.subi %count, %one : index
  %value = tensor.extract %full[%last] : tensor<?xindex>
  return %value : index
}

// -----

// A memref is a reference: a cast sees later stores, and a copy does not.
// CHECK:      [0, 2.5]
// CHECK-NEXT: [0, 0]
func.func @main() -> (memref<?xf32>, memref<2xf32>) {
  %one = arith.constant 1 : index
  %value = arith.constant 2.5 : f32
  %buffer = memref.alloc() : memref<2xf32>
  %copy = memref.alloc() : memref<2xf32>
  %alias = memref.cast %buffer : memref<2xf32> to memref<?xf32>
  memref.copy %buffer, %copy : memref<2xf32> to memref<2xf32>
  memref.store %value, %buffer[%one] : memref<2xf32>
  return %alias, %copy : memref<?xf32>, memref<2xf32>
}
