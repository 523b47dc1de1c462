// Every op of arith and ub.

func.func @integers(%x: tensor<?xi7>) {
  %addi = arith.addi %x, %x : tensor<?xi7>
  %subi = arith.subi %x, %x : tensor<?xi7>
  %muli = arith.muli %x, %x : tensor<?xi7>
  %divui = arith.divui %x, %x : tensor<?xi7>
  %divsi = arith.divsi %x, %x : tensor<?xi7>
  %ceildivui = arith.ceildivui %x, %x : tensor<?xi7>
  %ceildivsi = arith.ceildivsi %x, %x : tensor<?xi7>
  %floordivsi = arith.floordivsi %x, %x : tensor<?xi7>
  %remui = arith.remui %x, %x : tensor<?xi7>
  %remsi = arith.remsi %x, %x : tensor<?xi7>
  %andi = arith.andi %x, %x : tensor<?xi7>
  %ori = arith.ori %x, %x : tensor<?xi7>
  %xori = arith.xori %x, %x : tensor<?xi7>
  %shli = arith.shli %x, %x : tensor<?xi7>
  %shrui = arith.shrui %x, %x : tensor<?xi7>
  %shrsi = arith.shrsi %x, %x : tensor<?xi7>
  %maxsi = arith.maxsi %x, %x : tensor<?xi7>
  %maxui = arith.maxui %x, %x : tensor<?xi7>
  %minsi = arith.minsi %x, %x : tensor<?xi7>
  %minui = arith.minui %x, %x : tensor<?xi7>
  return
}

// -----

func.func @flags(%x: index) {
  %0 = arith.addi %x, %x overflow<nuw, nsw> {note} : index
  %1 = arith.shli %x, %x overflow<none> : index
  %divui = arith.divui %x, %x exact : index
  %divsi = arith.divsi %x, %x exact : index
  %shrui = arith.shrui %x, %x exact : index
  %shrsi = arith.shrsi %x, %x exact : index
  return
}

// -----

func.func @floats(%x: vector<[2]xbf16>) {
  %addf = arith.addf %x, %x fastmath<afn, nnan> : vector<[2]xbf16>
  %subf = arith.subf %x, %x fastmath<afn, nnan> : vector<[2]xbf16>
  %mulf = arith.mulf %x, %x fastmath<afn, nnan> : vector<[2]xbf16>
  %divf = arith.divf %x, %x fastmath<afn, nnan> : vector<[2]xbf16>
  %remf = arith.remf %x, %x fastmath<afn, nnan> : vector<[2]xbf16>
  %maximumf = arith.maximumf %x, %x fastmath<afn, nnan> : vector<[2]xbf16>
  %minimumf = arith.minimumf %x, %x fastmath<afn, nnan> : vector<[2]xbf16>
  %maxnumf = arith.maxnumf %x, %x fastmath<afn, nnan> : vector<[2]xbf16>
  %minnumf = arith.minnumf %x, %x fastmath<afn, nnan> : vector<[2]xbf16>
  %0 = arith.negf %x fastmath<reassoc,nnan,ninf,nsz,arcp,contract,afn> : vector<[2]xbf16>
  return
}

// -----

func.func @flag_attributes() {
  "test.op"() {a = #arith.fastmath<none>, b = #arith.overflow<nuw>, c = #arith<fastmath<ninf>>, d = #ub.poison} : () -> ()
  return
}

// -----

func.func @extended(%x: vector<2xi32>) {
  %0:2 = arith.addui_extended %x, %x : vector<2xi32>, vector<2xi1>
  %1:2 = arith.mulsi_extended %x, %x : vector<2xi32>
  %2:2 = arith.mului_extended %x, %x : vector<2xi32>
  return
}

// -----

func.func @constant_names() {
  %0 = arith.constant 200 : i8
  %1 = arith.constant -3 : index
  %2 = arith.constant 1 : i1
  %3 = arith.constant {note} 0.5 : f16
  %4 = arith.constant -73786976294838206464 : i100
  %5 = arith.constant 200 : i8
  %6 = arith.constant dense<3> : tensor<2xui8>
  %7 = arith.constant 0 : i0
  %8 = arith.constant dense<1> : vector<[8]xi8>
  return
}

// -----

func.func @casts(%i: i16, %f: f32, %m: memref<3xi64>) {
  %extui = arith.extui %i : i16 to i17
  %extsi = arith.extsi %i : i16 to i17
  %uitofp = arith.uitofp %i : i16 to f80
  %sitofp = arith.sitofp %i : i16 to f80
  %fptoui = arith.fptoui %f : f32 to i1
  %fptosi = arith.fptosi %f : f32 to i1
  %index_cast = arith.index_cast %m : memref<3xi64> to memref<3xindex>
  %index_castui = arith.index_castui %m : memref<3xi64> to memref<3xindex>
  %0 = arith.trunci %i overflow<nuw> : i16 to i2
  %1 = arith.bitcast %m : memref<3xi64> to memref<3xf64>
  %2 = arith.extf %f fastmath<none> : f32 to f64
  %3 = arith.truncf %f upward fastmath<nsz> : f32 to f16
  %4 = arith.truncf %f "toward_zero" : f32 to tf32
  %5 = arith.truncf %f fastmath<arcp> : f32 to bf16
  return
}

// -----

func.func @scaling(%small: vector<4xf4E2M1FN>, %scale: vector<4xf8E8M0FNU>, %x: vector<4xf32>) {
  %0 = arith.scaling_extf %small, %scale : vector<4xf4E2M1FN>, vector<4xf8E8M0FNU> to vector<4xf32>
  %1 = arith.scaling_truncf %x, %x downward fastmath<fast> : vector<4xf32>, vector<4xf32> to vector<4xf8E5M2>
  return
}

// -----

func.func @comparisons(%i: tensor<*xindex>, %f: f64) {
  %eq = arith.cmpi eq, %i, %i : tensor<*xindex>
  %ne = arith.cmpi ne, %i, %i : tensor<*xindex>
  %slt = arith.cmpi slt, %i, %i : tensor<*xindex>
  %sle = arith.cmpi sle, %i, %i : tensor<*xindex>
  %sgt = arith.cmpi sgt, %i, %i : tensor<*xindex>
  %sge = arith.cmpi sge, %i, %i : tensor<*xindex>
  %ult = arith.cmpi ult, %i, %i : tensor<*xindex>
  %ule = arith.cmpi ule, %i, %i : tensor<*xindex>
  %ugt = arith.cmpi ugt, %i, %i : tensor<*xindex>
  %uge = arith.cmpi uge, %i, %i : tensor<*xindex>
  %false_f = arith.cmpf "false", %f, %f fastmath<ninf> : f64
  %oeq_f = arith.cmpf "oeq", %f, %f fastmath<ninf> : f64
  %ogt_f = arith.cmpf "ogt", %f, %f fastmath<ninf> : f64
  %oge_f = arith.cmpf "oge", %f, %f fastmath<ninf> : f64
  %olt_f = arith.cmpf "olt", %f, %f fastmath<ninf> : f64
  %ole_f = arith.cmpf "ole", %f, %f fastmath<ninf> : f64
  %one_f = arith.cmpf "one", %f, %f fastmath<ninf> : f64
  %ord_f = arith.cmpf "ord", %f, %f fastmath<ninf> : f64
  %ueq_f = arith.cmpf "ueq", %f, %f fastmath<ninf> : f64
  %ugt_f = arith.cmpf "ugt", %f, %f fastmath<ninf> : f64
  %uge_f = arith.cmpf "uge", %f, %f fastmath<ninf> : f64
  %ult_f = arith.cmpf "ult", %f, %f fastmath<ninf> : f64
  %ule_f = arith.cmpf "ule", %f, %f fastmath<ninf> : f64
  %une_f = arith.cmpf "une", %f, %f fastmath<ninf> : f64
  %uno_f = arith.cmpf "uno", %f, %f fastmath<ninf> : f64
  %true_f = arith.cmpf "true", %f, %f fastmath<ninf> : f64
  return
}

// -----

func.func @selects(%c: i1, %lanes: vector<2xi1>, %x: vector<2xi32>, %m: memref<?xf32>) {
  %0 = arith.select %c, %x, %x {note} : vector<2xi32>
  %1 = arith.select %lanes, %x, %x : vector<2xi1>, vector<2xi32>
  %2 = arith.select %c, %m, %m : memref<?xf32>
  return
}

// -----

func.func @undefined() {
  %0 = ub.poison : tensor<?xf32>
  %1 = ub.poison {note} <#ub.poison> : i8
  ub.unreachable
}
