"t.types"() {
  spaced = tensor<4 x ? x f32>, zeros = tensor<0x0xf32>, like_hex = tensor<0xf32>, unranked = memref<* x i8, 3>,
  widest = i16777215, empty = i0, nested = memref<2xmemref<?xvector<2x[2]xi1>>>, pointers = vector<2x!llvm.ptr>,
  in_memory = memref<2xi8, "space">, identity = memref<2xi8, affine_map<(i) -> (i)>>,
  curried = (() -> ()) -> (() -> i1), dictionary_space = memref<i8, {a}>
} : () -> ()
// -----
"t.numbers"() {
  zero_width = 0 : i0, bit = 1 : i1, minus_bit = -1 : i1, wrapped = 255 : i8, lowest = -9223372036854775808,
  highest = 18446744073709551615, very_wide = -3 : i100000, bare_point = 1., in_array = [1, 1.0, 1 : i32, 0x7FF8000000000000 : f64]
} : () -> ()
// -----
"t.hex"() {
  splat = dense<"0x0000803F"> : tensor<1000000x1000000xf32>, lanes = dense<"0x01000200"> : vector<2xi16>,
  bits = dense<"0x0501"> : tensor<9xi1>, all_bits = dense<"0xFF"> : tensor<99xi1>, one_bit = dense<"0x01"> : tensor<i1>,
  complex = dense<"0x0102"> : tensor<3xcomplex<i8>>, in_memory = dense<[1, 1]> : memref<2xi8>,
  scalable = dense<1> : vector<[4]xi8>, flat_indices = sparse<[0, 3], 7> : tensor<4xi8>,
  strings = sparse<[[1]], ["a"]> : tensor<2x!x.y>, parts = dense<(true, false)> : tensor<2xcomplex<i1>>
} : () -> ()
// -----
"t.opaque"() {a = #x<"y">, b = #x<y<z>>, c = #x.y<a -> b>, d = !x<>, e = #x<y z>, f = #x.y.z, g = #x<y<"\">", <>>>} : () -> ()
// -----
#numbers = [1, 2]
!lane = i16
#same = #numbers
"t.aliases"() {a = #same, b = dense<3> : tensor<2x!lane>, "quoted name" = @"1"} : () -> !lane loc(#later)
#later = loc("later")
// -----
"t.resources"() {a = dense_resource<second> : tensor<1xi8>, b = dense_resource<"the first"> : tensor<1xi32>,
                 c = dense_resource<absent> : tensor<?xi8>} : () -> ()
{-#
  dialect_resources: {
    builtin: {"the first": "0x04000000abcdef01", unused: "0x01000000", second: "0x0100000007"}
  },
  external_resources: {
    tool: {flag: true, text: "a\nb", blob: "0x0800000001"},
    other: {flag: false}
  }
#-}
// -----
"t.affine"() {
  a = affine_map<(mod, i32)[floordiv] -> (mod mod 2, -i32, -(mod + i32), mod - (i32 + 1), 2 - floordiv * 3)>,
  b = affine_map<(i) -> (9223372036854775807 + 1, i floordiv 0, 7 mod -2, -7 ceildiv 2)>,
  c = affine_map<()[] -> ()>
} : () -> ()
