func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.alloc() : memref<?xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.alloca(%n) : memref<4xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.alloc() : memref<4xf32, strided<[?]>>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.alloc()[%n] : memref<4xf32>
  return
}
// -----
// Worded differently.
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.alloc() {alignment = 3} : memref<4xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.alloc() : memref<*xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.load %m[] : memref<4xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.load %u[] : memref<*xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  memref.store %x, %m[%n, %n] : memref<4xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  memref.store %n, %m[%n] : memref<4xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  memref.dealloc %x : f32
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.cast %m : memref<4xf32> to memref<5xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.cast %m : memref<4xf32> to memref<4xf32, 1>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.cast %m : memref<4xf32> to memref<4xf32, strided<[2]>>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.cast %m : memref<4xf32> to memref<4xf32, affine_map<(i) -> (i + 1)>>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.cast %m : memref<4xf32> to memref<4xf32, affine_map<(i) -> (i mod 2)>>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  %0 = memref.cast %u : memref<*xf32> to memref<*xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>, %w: memref<5xf32>, %n: index, %x: f32) {
  memref.copy %m, %w : memref<4xf32> to memref<5xf32>
  return
}
