// Which divisions may run where they would not have run.

func.func @scalars(%x: i8, %n: index) {
  %zero = arith.constant 0 : i8
  %minus_one = arith.constant -1 : i8
  %three = arith.constant 3 : i8
  %minus_two = arith.constant -2 : i8
  scf.for %i = %n to %n step %n {
    %0 = arith.divui %x, %zero : i8
    %1 = arith.divui %x, %minus_one : i8
    %2 = arith.divui %x, %three : i8
    %3 = arith.divui %x, %minus_two : i8
    %4 = arith.divui %x, %x : i8
    %5 = arith.divsi %x, %zero : i8
    %6 = arith.divsi %x, %minus_one : i8
    %7 = arith.divsi %x, %three : i8
    %8 = arith.divsi %x, %minus_two : i8
    %9 = arith.divsi %x, %x : i8
    %10 = arith.ceildivui %x, %zero : i8
    %11 = arith.ceildivui %x, %minus_one : i8
    %12 = arith.ceildivui %x, %three : i8
    %13 = arith.ceildivui %x, %minus_two : i8
    %14 = arith.ceildivui %x, %x : i8
    %15 = arith.ceildivsi %x, %zero : i8
    %16 = arith.ceildivsi %x, %minus_one : i8
    %17 = arith.ceildivsi %x, %three : i8
    %18 = arith.ceildivsi %x, %minus_two : i8
    %19 = arith.ceildivsi %x, %x : i8
    %22 = arith.floordivsi %x, %three : i8
    %23 = arith.floordivsi %x, %minus_two : i8
    %26 = arith.remsi %x, %minus_one : i8
    %27 = arith.remsi %x, %three : i8
    %28 = arith.remsi %x, %minus_two : i8
  }
  return
}

// -----

func.func @lanes(%x: vector<2xi32>, %n: index) {
  %minus_one = arith.constant dense<-1> : vector<2xi32>
  %three = arith.constant dense<3> : vector<2xi32>
  %positive = arith.constant dense<[3, 4]> : vector<2xi32>
  %mixed = arith.constant dense<[3, -4]> : vector<2xi32>
  %with_zero = arith.constant dense<[3, 0]> : vector<2xi32>
  scf.for %i = %n to %n step %n {
    %0 = arith.divui %x, %minus_one : vector<2xi32>
    %1 = arith.divui %x, %three : vector<2xi32>
    %2 = arith.divui %x, %positive : vector<2xi32>
    %3 = arith.divui %x, %mixed : vector<2xi32>
    %4 = arith.divui %x, %with_zero : vector<2xi32>
    %5 = arith.divui %x, %x : vector<2xi32>
    %6 = arith.divsi %x, %minus_one : vector<2xi32>
    %7 = arith.divsi %x, %three : vector<2xi32>
    %8 = arith.divsi %x, %positive : vector<2xi32>
    %9 = arith.divsi %x, %mixed : vector<2xi32>
    %10 = arith.divsi %x, %with_zero : vector<2xi32>
    %11 = arith.divsi %x, %x : vector<2xi32>
    %12 = arith.ceildivui %x, %minus_one : vector<2xi32>
    %13 = arith.ceildivui %x, %three : vector<2xi32>
    %14 = arith.ceildivui %x, %positive : vector<2xi32>
    %15 = arith.ceildivui %x, %mixed : vector<2xi32>
    %16 = arith.ceildivui %x, %with_zero : vector<2xi32>
    %17 = arith.ceildivui %x, %x : vector<2xi32>
    %18 = arith.ceildivsi %x, %minus_one : vector<2xi32>
    %19 = arith.ceildivsi %x, %three : vector<2xi32>
    %20 = arith.ceildivsi %x, %positive : vector<2xi32>
    %21 = arith.ceildivsi %x, %mixed : vector<2xi32>
    %22 = arith.ceildivsi %x, %with_zero : vector<2xi32>
    %23 = arith.ceildivsi %x, %x : vector<2xi32>
    %25 = arith.floordivsi %x, %three : vector<2xi32>
    %26 = arith.floordivsi %x, %positive : vector<2xi32>
    %30 = arith.remsi %x, %minus_one : vector<2xi32>
    %31 = arith.remsi %x, %three : vector<2xi32>
    %32 = arith.remsi %x, %positive : vector<2xi32>
    %33 = arith.remsi %x, %mixed : vector<2xi32>
  }
  return
}
