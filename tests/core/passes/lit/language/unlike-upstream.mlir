// RUN: sinter-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s
// RUN: sinter-opt %s --allow-unregistered-dialect --mlir-print-debuginfo | sinter-opt --allow-unregistered-dialect
// Here mlir-opt changes a result, or gives output that does not read back.

// CHECK: affine_map<(d0) -> ((d0 * 9223372036854775807) * 2)>
"t.no_wrapping"() {map = affine_map<(i) -> (i * 9223372036854775807 * 2)>} : () -> ()

// CHECK: #x<y<1>z<2>>
"t.two_groups"() {a = #x<y<1>z<2>>} : () -> ()

"t.location_as_property"() <{where = loc("here")}> : () -> () loc("here")

// CHECK-LABEL: @load_stays_before_store
// CHECK:       tensor.generate
// CHECK:         memref.load
// CHECK:       memref.store
// CHECK-NEXT:  tensor.extract
func.func @load_stays_before_store(%m: memref<4xf32>, %n: index, %x: f32) -> f32 {
  %0 = tensor.generate {
  ^bb0(%i: index):
    %value = memref.load %m[%i] : memref<4xf32>
    tensor.yield %value : f32
  } : tensor<4xf32>
  memref.store %x, %m[%n] : memref<4xf32>
  %1 = tensor.extract %0[%n] : tensor<4xf32>
  return %1 : f32
}

// CHECK-LABEL: @casts_that_cannot_merge
// CHECK-COUNT-2: memref.cast
func.func @casts_that_cannot_merge(%m: memref<4xf32>) -> memref<5xf32> {
  %0 = memref.cast %m : memref<4xf32> to memref<?xf32>
  %1 = memref.cast %0 : memref<?xf32> to memref<5xf32>
  return %1 : memref<5xf32>
}

// CHECK-LABEL: @empty_keeps_its_encoding
// CHECK-NEXT:  tensor.empty() : tensor<5xi8, "x">
func.func @empty_keeps_its_encoding(%n: index) -> tensor<5xi8, "x"> {
  %0 = tensor.empty(%n) : tensor<?xi8, "x">
  %1 = tensor.cast %0 : tensor<?xi8, "x"> to tensor<5xi8, "x">
  return %1 : tensor<5xi8, "x">
}
