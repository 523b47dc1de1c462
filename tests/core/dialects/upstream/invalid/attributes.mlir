"t.op"() {
  a = 256 : i8
} : () -> ()
// -----
"t.op"() {
  a = -129 : i8
} : () -> ()
// -----
"t.op"() {
  a = 128 : si8
} : () -> ()
// -----
"t.op"() {
  a = -1 : ui8
} : () -> ()
// -----
"t.op"() {
  a = -0 : i8
} : () -> ()
// -----
"t.op"() {
  a = 1 : i0
} : () -> ()
// -----
"t.op"() {
  a = 9223372036854775808 : index
} : () -> ()
// -----
"t.op"() {
  a = 18446744073709551616
} : () -> ()
// -----
"t.op"() {
  a = 1 : f32
} : () -> ()
// -----
"t.op"() {
  a = -0x1 : f32
} : () -> ()
// -----
"t.op"() {
  a = 0x1FFFF : f16
} : () -> ()
// -----
"t.op"() {
  a = 1.0 : i32
} : () -> ()
// -----
"t.op"() {
  a = 1 : none
} : () -> ()
// -----
"t.op"() {
  a = - "a"
} : () -> ()
// -----
"t.op"() {
  a = [1, 2
} : () -> ()
// -----
"t.op"() {
  a = [1,]
} : () -> ()
// -----
"t.op"() {
  a = {a, a}
} : () -> ()
// -----
"t.op"() {
  a = {"" = 1}
} : () -> ()
// -----
"t.op"() {
  a = {1 = 1}
} : () -> ()
// -----
"t.op"() {
  a = @a::b
} : () -> ()
// -----
"t.op"() {
  a = #missing
} : () -> ()
// -----
"t.op"() {
  a = #arith.nothing<1>
} : () -> ()
// -----
"t.op"() {
  a = #x.y<[>
} : () -> ()
// -----
"t.op"() {
  a = dense<[1, 2]> : tensor<3xi32>
} : () -> ()
// -----
"t.op"() {
  a = dense<[[1], 2]> : tensor<2x1xi32>
} : () -> ()
// -----
"t.op"() {
  a = dense<[[1], [2, 3]]> : tensor<2x1xi32>
} : () -> ()
// -----
"t.op"() {
  a = dense<1> : tensor<?xi32>
} : () -> ()
// -----
"t.op"() {
  a = dense<1> : i32
} : () -> ()
// -----
"t.op"() {
  a = dense<> : tensor<1xi32>
} : () -> ()
// -----
"t.op"() {
  a = dense<1.0> : tensor<1xi32>
} : () -> ()
// -----
"t.op"() {
  a = dense<1> : tensor<1xf32>
} : () -> ()
// -----
"t.op"() {
  a = dense<true> : tensor<1xi8>
} : () -> ()
// -----
"t.op"() {
  a = dense<true> : tensor<1xf32>
} : () -> ()
// -----
"t.op"() {
  a = dense<300> : tensor<1xi8>
} : () -> ()
// -----
"t.op"() {
  a = dense<-1> : tensor<1xui8>
} : () -> ()
// -----
// Worded differently.
"t.op"() {
  a = dense<[1, "a"]> : tensor<2xi8>
} : () -> ()
// -----
"t.op"() {
  a = dense<1> : tensor<1xcomplex<i8>>
} : () -> ()
// -----
"t.op"() {
  a = dense<[1, 2]> : tensor<2xcomplex<i8>>
} : () -> ()
// -----
"t.op"() {
  a = dense<1> : tensor<1x!x.y>
} : () -> ()
// -----
"t.op"() {
  a = dense<"0x010203"> : tensor<2xi8>
} : () -> ()
// -----
"t.op"() {
  a = dense<"0xZZ"> : tensor<1xi8>
} : () -> ()
// -----
"t.op"() {
  a = dense<"12"> : tensor<1xi8>
} : () -> ()
// -----
"t.op"() {
  a = dense<"0x0102"> : tensor<4xi1>
} : () -> ()
// -----
"t.op"() {
  a = dense<[@a]> : tensor<1xi8>
} : () -> ()
// -----
"t.op"() {
  a = dense<1>
} : () -> ()
// -----
"t.op"() {
  a = dense_resource<1> : tensor<1xi8>
} : () -> ()
// -----
"t.op"() {
  a = dense_resource<a> : i8
} : () -> ()
// -----
"t.op"() {
  a = sparse<[[2]], [1]> : tensor<2xi8>
} : () -> ()
// -----
"t.op"() {
  a = sparse<[[0, 0]], [1]> : tensor<2xi8>
} : () -> ()
// -----
"t.op"() {
  a = sparse<[[0], [1]], [1]> : tensor<2xi8>
} : () -> ()
// -----
"t.op"() {
  a = sparse<[[0]], [[1]]> : tensor<2xi8>
} : () -> ()
// -----
"t.op"() {
  a = sparse<[[0]]> : tensor<2xi8>
} : () -> ()
// -----
// Worded differently.
"t.op"() {
  a = sparse<[[-1]], [1]> : tensor<2xi8>
} : () -> ()
// -----
"t.op"() {
  a = array<i3: 1>
} : () -> ()
// -----
"t.op"() {
  a = array<none>
} : () -> ()
// -----
"t.op"() {
  a = array<i8 1>
} : () -> ()
// -----
"t.op"() {
  a = array<i8: 1000>
} : () -> ()
// -----
"t.op"() {
  a = array<i8: 1.0>
} : () -> ()
// -----
"t.op"() {
  a = array<i8: true>
} : () -> ()
// -----
"t.op"() {
  a = array<i1: 1>
} : () -> ()
// -----
"t.op"() {
  a = array<f32: 1>
} : () -> ()
// -----
"t.op"() {
  a = array<i8: >
} : () -> ()
// -----
"t.op"() {
  a = distinct<1>
} : () -> ()
// -----
"t.op"() {
  a = distinct[a]<1>
} : () -> ()
// -----
"t.op"() {
  a = [distinct[0]<1>, distinct[0]<2>]
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i, i) -> (i)>
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i) -> (j)>
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i, j) -> (i * j)>
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i, j) -> (i mod j)>
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i) -> (i +)>
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i) -> (* i)>
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i) -> (())>
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i) -> (i i)>
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i) -> (9223372036854775808)>
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i) : (i >= 0)>
} : () -> ()
// -----
"t.op"() {
  a = affine_map<(i) (i)>
} : () -> ()
// -----
"t.op"() {
  a = affine_set<(i) -> (i)>
} : () -> ()
// -----
"t.op"() {
  a = affine_set<(i) : (i > 0)>
} : () -> ()
// -----
"t.op"() {
  a = affine_set<(i) : (i)>
} : () -> ()
// -----
"t.op"() {
  a = loc(1)
} : () -> ()
// -----
"t.op"() {
  a = loc("f":)
} : () -> ()
// -----
"t.op"() {
  a = loc("f":1:2 to 3)
} : () -> ()
// -----
"t.op"() {
  a = loc("f":4294967296:1)
} : () -> ()
// -----
"t.op"() {
  a = loc(callsite("a" "b"))
} : () -> ()
// -----
"t.op"() {
  a = loc(fused<1)
} : () -> ()
// -----
"t.op"() {
  a = loc("a"("b")
} : () -> ()
// -----
"t.op"() {
  a = nothing
} : () -> ()
// -----
#a = 1
#a = 2
// -----
!a = i8
!a = i8
// -----
#a.b = 1
// -----
#a
1
// -----
"t.op"() : () -> ()
  loc(#late)
// -----
"t.op"() : () -> () loc(#late)
#late = 1
// -----
{-#
  other: {}
#-}
// -----
{-#
  dialect_resources: {
    nobody: {}
  }
#-}
// -----
{-#
  dialect_resources: {
    builtin: {
      a: "0x01"
    }
  }
#-}
// -----
{-#
  dialect_resources: {
    builtin: {
      a: "0x03000000"
    }
  }
#-}
// -----
{-#
  dialect_resources: {
    builtin: {
      a: true
    }
  }
#-}
