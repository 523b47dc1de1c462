func.func @buffers(%n: index, %x: f32, %u: memref<*xf32>) {
  %heap = memref.alloc(%n) {alignment = 16} : memref<?x4xf32>
  %stack = memref.alloca()[%n] : memref<4xf32, affine_map<(i)[s] -> (i + s)>>
  %0 = memref.load %heap[%n, %n] {nontemporal = true} : memref<?x4xf32>
  %1 = memref.load %heap[%n, %n] {nontemporal = false, alignment = 4} : memref<?x4xf32>
  memref.store %x, %heap[%n, %n] {note} : memref<?x4xf32>
  %2 = memref.dim {note} %u, %n : memref<*xf32>
  %3 = memref.cast %heap : memref<?x4xf32> to memref<2x?xf32, strided<[4, ?], offset: ?>>
  %4 = memref.cast %heap : memref<?x4xf32> to memref<?x4xf32, affine_map<(i, j)[s] -> (i * 4 + j + s)>>
  memref.copy %u, %heap : memref<*xf32> to memref<?x4xf32>
  memref.dealloc %u : memref<*xf32>
  return
}
