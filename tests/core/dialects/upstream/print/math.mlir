// Every op of math.

func.func @one_float(%x: vector<4xf32>) {
  %absf = math.absf %x fastmath<afn> : vector<4xf32>
  %acos = math.acos %x fastmath<afn> : vector<4xf32>
  %acosh = math.acosh %x fastmath<afn> : vector<4xf32>
  %asin = math.asin %x fastmath<afn> : vector<4xf32>
  %asinh = math.asinh %x fastmath<afn> : vector<4xf32>
  %atan = math.atan %x fastmath<afn> : vector<4xf32>
  %atanh = math.atanh %x fastmath<afn> : vector<4xf32>
  %cbrt = math.cbrt %x fastmath<afn> : vector<4xf32>
  %ceil = math.ceil %x fastmath<afn> : vector<4xf32>
  %cos = math.cos %x fastmath<afn> : vector<4xf32>
  %cosh = math.cosh %x fastmath<afn> : vector<4xf32>
  %erf = math.erf %x fastmath<afn> : vector<4xf32>
  %erfc = math.erfc %x fastmath<afn> : vector<4xf32>
  %exp = math.exp %x fastmath<afn> : vector<4xf32>
  %exp2 = math.exp2 %x fastmath<afn> : vector<4xf32>
  %expm1 = math.expm1 %x fastmath<afn> : vector<4xf32>
  %floor = math.floor %x fastmath<afn> : vector<4xf32>
  %log = math.log %x fastmath<afn> : vector<4xf32>
  %log10 = math.log10 %x fastmath<afn> : vector<4xf32>
  %log1p = math.log1p %x fastmath<afn> : vector<4xf32>
  %log2 = math.log2 %x fastmath<afn> : vector<4xf32>
  %round = math.round %x fastmath<afn> : vector<4xf32>
  %roundeven = math.roundeven %x fastmath<afn> : vector<4xf32>
  %rsqrt = math.rsqrt %x fastmath<afn> : vector<4xf32>
  %sin = math.sin %x fastmath<afn> : vector<4xf32>
  %sinh = math.sinh %x fastmath<afn> : vector<4xf32>
  %sqrt = math.sqrt %x fastmath<afn> : vector<4xf32>
  %tan = math.tan %x fastmath<afn> : vector<4xf32>
  %tanh = math.tanh %x fastmath<afn> : vector<4xf32>
  %trunc = math.trunc %x fastmath<afn> : vector<4xf32>
  %0:2 = math.sincos %x : vector<4xf32>
  return
}

// -----

func.func @several_floats(%x: tensor<?xf16>, %n: tensor<?xi8>) {
  %atan2 = math.atan2 %x, %x : tensor<?xf16>
  %copysign = math.copysign %x, %x : tensor<?xf16>
  %powf = math.powf %x, %x : tensor<?xf16>
  %0 = math.fma %x, %x, %x fastmath<contract> : tensor<?xf16>
  %1 = math.clampf %x to [%x, %x] fastmath<nnan> : tensor<?xf16>
  %2 = math.fpowi %x, %n : tensor<?xf16>, tensor<?xi8>
  return
}

// -----

func.func @classes(%x: f64) {
  %isfinite = math.isfinite %x : f64
  %isinf = math.isinf %x : f64
  %isnan = math.isnan %x : f64
  %0 = math.isnormal %x {fastmath = #arith.fastmath<nsz>} : f64
  return
}

// -----

func.func @integers(%x: index) {
  %absi = math.absi %x : index
  %ctlz = math.ctlz %x : index
  %cttz = math.cttz %x : index
  %ctpop = math.ctpop %x : index
  %0 = math.ipowi %x, %x {note} : index
  return
}
