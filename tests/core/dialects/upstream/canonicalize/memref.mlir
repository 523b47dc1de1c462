func.func @constant_extents(%n: index) -> (memref<?x?xf32>, memref<?xf32, 1>, memref<?xf32>, memref<?xf32, strided<[1], offset: ?>>) {
  %c8 = arith.constant 8 : index
  %minus = arith.constant -8 : index
  %0 = memref.alloc(%n, %c8) {alignment = 64, dropped} : memref<?x?xf32>
  %1 = memref.alloca(%c8) : memref<?xf32, 1>
  %2 = memref.alloc(%minus) : memref<?xf32>
  %3 = memref.alloc(%c8)[%n] : memref<?xf32, strided<[1], offset: ?>>
  return %0, %1, %2, %3 : memref<?x?xf32>, memref<?xf32, 1>, memref<?xf32>, memref<?xf32, strided<[1], offset: ?>>
}
// -----
func.func @only_unread_buffers_go(%x: f32, %n: index, %table: memref<memref<2xf32>>) -> f32 {
  %unread = memref.alloc(%n) : memref<?xf32>
  memref.store %x, %unread[%n] : memref<?xf32>
  memref.dealloc %unread : memref<?xf32>
  %read = memref.alloca() : memref<f32>
  memref.store %x, %read[] : memref<f32>
  %0 = memref.load %read[] : memref<f32>
  %escapes = memref.alloc() : memref<2xf32>
  memref.store %escapes, %table[] : memref<memref<2xf32>>
  %copied = memref.alloca() : memref<f32>
  memref.copy %read, %copied : memref<f32> to memref<f32>
  return %0 : f32
}
// -----
func.func @through_casts(%m: memref<4xf32>, %u: memref<*xf32>, %d: memref<?xf32>, %n: index) -> (f32, f32, index, index, index) {
  %c0 = arith.constant 0 : index
  %vague = memref.cast %m : memref<4xf32> to memref<?xf32>
  %ranked = memref.cast %u : memref<*xf32> to memref<?xf32>
  %precise = memref.cast %d : memref<?xf32> to memref<4xf32>
  %unranked = memref.cast %m : memref<4xf32> to memref<*xf32>
  %0 = memref.load %vague[%n] : memref<?xf32>
  %1 = memref.load %ranked[%n] : memref<?xf32>
  memref.store %0, %precise[%n] : memref<4xf32>
  %2 = memref.dim %vague, %c0 : memref<?xf32>
  %3 = memref.dim %vague, %n : memref<?xf32>
  %4 = memref.dim %unranked, %c0 : memref<*xf32>
  memref.dealloc %unranked : memref<*xf32>
  return %0, %1, %2, %3, %4 : f32, f32, index, index, index
}
// -----
func.func @cast_chains(%m: memref<4xf32>) -> (memref<*xf32>, memref<5xf32>, memref<4xf32, strided<[?], offset: ?>>) {
  %0 = memref.cast %m : memref<4xf32> to memref<?xf32>
  %1 = memref.cast %0 : memref<?xf32> to memref<*xf32>
  %2 = memref.cast %m : memref<4xf32> to memref<*xf32>
  %3 = memref.cast %2 : memref<*xf32> to memref<4xf32, strided<[?], offset: ?>>
  %4 = "other.make"() : () -> memref<5xf32>
  %5 = memref.cast %4 : memref<5xf32> to memref<5xf32>
  return %1, %5, %3 : memref<*xf32>, memref<5xf32>, memref<4xf32, strided<[?], offset: ?>>
}
// -----
func.func @dims_of_buffers(%m: index, %n: index) -> (index, index, index) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %heap = memref.alloc(%m, %n) : memref<?x4x?xi8>
  %stack = memref.alloca(%n, %m) : memref<?x4x?xi8>
  %0 = memref.dim %heap, %c2 : memref<?x4x?xi8>
  %1 = memref.dim %stack, %c2 : memref<?x4x?xi8>
  %2 = memref.dim %stack, %c3 : memref<?x4x?xi8>
  return %0, %1, %2 : index, index, index
}
// -----
func.func @copies(%a: memref<4xf32>, %b: memref<4xf32>, %none: memref<0x3xf32>, %any: memref<?x3xf32>, %d: memref<?xf32>, %u: memref<*xf32>) {
  memref.copy %a, %a : memref<4xf32> to memref<4xf32>
  memref.copy %any, %none : memref<?x3xf32> to memref<0x3xf32>
  %strided = memref.cast %a : memref<4xf32> to memref<4xf32, strided<[?], offset: ?>>
  memref.copy %strided, %b : memref<4xf32, strided<[?], offset: ?>> to memref<4xf32>
  %vague = memref.cast %a : memref<4xf32> to memref<?xf32>
  memref.copy %b, %vague : memref<4xf32> to memref<?xf32>
  %precise = memref.cast %d : memref<?xf32> to memref<4xf32>
  memref.copy %precise, %b : memref<4xf32> to memref<4xf32>
  %ranked = memref.cast %u : memref<*xf32> to memref<4xf32>
  memref.copy %b, %ranked : memref<4xf32> to memref<4xf32>
  return
}
