/* The LLVM IR that goes into every object, where what is not used is dropped.
 *
 * A call from C opens a frame, which lists the blocks allocated during it. A failure jumps back there and frees them
 * all, so the compiled code needs no error paths. */
#pragma once

/* The names by which the rest of the module calls it. */
#define REQUIRE_FUNCTION "sinter.support.require"
#define RESIZE_FUNCTION "sinter.support.resize"
/* Starts the name of a function that runs iterations `first` to `last` of a parallel loop, its first two arguments. */
#define PARALLEL_PREFIX "sinter.parallel."

/* A frame is a jmp_buf with room to spare, the frame around it, the root of a tsearch tree, and the status. */
enum { FRAME_BYTES = 1024 + 24 };

inline constexpr const char support_code[] = R"(
%frame = type { [1024 x i8], ptr, ptr, i32 }
%loop = type { ptr, ptr, i64, i32 }

@sinter.support.frame = internal thread_local global ptr null

declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn
declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare i64 @malloc_usable_size(ptr)
declare i32 @madvise(ptr, i64, i32)
declare ptr @tsearch(ptr, ptr, ptr)
declare ptr @tfind(ptr, ptr, ptr)
declare ptr @tdelete(ptr, ptr, ptr)
declare i32 @printf(ptr, ...)
declare void @GOMP_parallel(ptr, ptr, i32, i32)
declare i32 @omp_get_thread_num()
declare i32 @omp_get_num_threads()

define i32 @sinter.support.compare(ptr %left, ptr %right) {
  %first = ptrtoint ptr %left to i64
  %second = ptrtoint ptr %right to i64
  %order = call i32 @llvm.ucmp.i32.i64(i64 %first, i64 %second)
  ret i32 %order
}

define ptr @sinter.support.blocks() {
  %slot = call ptr @llvm.threadlocal.address.p0(ptr @sinter.support.frame)
  %frame = load ptr, ptr %slot
  %root = getelementptr %frame, ptr %frame, i32 0, i32 2
  ret ptr %root
}

; Whether it was listed.
define i1 @sinter.support.forget(ptr %block) {
  %root = call ptr @sinter.support.blocks()
  %found = call ptr @tdelete(ptr %block, ptr %root, ptr @sinter.support.compare)
  %was_listed = icmp ne ptr %found, null
  ret i1 %was_listed
}

define void @sinter.support.enter(ptr %frame) {
  %slot = call ptr @llvm.threadlocal.address.p0(ptr @sinter.support.frame)
  %outer = load ptr, ptr %slot
  %link = getelementptr %frame, ptr %frame, i32 0, i32 1
  store ptr %outer, ptr %link
  %root = getelementptr %frame, ptr %frame, i32 0, i32 2
  store ptr null, ptr %root
  %status = getelementptr %frame, ptr %frame, i32 0, i32 3
  store i32 0, ptr %status
  store ptr %frame, ptr %slot
  ret void
}

; Gives the status. After a success, a block that is still listed is the program's own to keep, unless %sweeps.
define i32 @sinter.support.leave(ptr %frame, i1 %sweeps) noinline {
entry:
  %status_field = getelementptr %frame, ptr %frame, i32 0, i32 3
  %status = load i32, ptr %status_field
  %failed = icmp ne i32 %status, 0
  %frees = or i1 %failed, %sweeps
  %root = getelementptr %frame, ptr %frame, i32 0, i32 2
  br label %test
test:
  %node = load ptr, ptr %root
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %drop
drop:
  %block = load ptr, ptr %node
  call i1 @sinter.support.forget(ptr %block)
  %freed = select i1 %frees, ptr %block, ptr null
  call void @free(ptr %freed)
  br label %test
done:
  %link = getelementptr %frame, ptr %frame, i32 0, i32 1
  %outer = load ptr, ptr %link
  %slot = call ptr @llvm.threadlocal.address.p0(ptr @sinter.support.frame)
  store ptr %outer, ptr %slot
  ret i32 %status
}

define void @sinter.support.fail(i32 %status) cold noinline noreturn {
  %slot = call ptr @llvm.threadlocal.address.p0(ptr @sinter.support.frame)
  %frame = load ptr, ptr %slot
  %field = getelementptr %frame, ptr %frame, i32 0, i32 3
  store i32 %status, ptr %field
  call void @longjmp(ptr %frame, i32 1)
  unreachable
}

define void @sinter.support.require(i1 %holds, i32 %status) alwaysinline {
  br i1 %holds, label %fine, label %failed
failed:
  call void @sinter.support.fail(i32 %status)
  unreachable
fine:
  ret void
}

; Lists a block that may be null. A large one gets huge pages (advice 14), since page faults would otherwise take as
; long as the work. The advice covers the whole mapping, or realloc could no longer move it without a copy.
define void @sinter.support.remember(ptr %block, i64 %bytes) {
  %is_null = icmp eq ptr %block, null
  br i1 %is_null, label %failed, label %list
list:
  %root = call ptr @sinter.support.blocks()
  %node = call ptr @tsearch(ptr %block, ptr %root, ptr @sinter.support.compare)
  %is_full = icmp eq ptr %node, null
  br i1 %is_full, label %failed, label %listed
failed:
  call void @free(ptr %block)
  call void @sinter.support.fail(i32 2)
  unreachable
listed:
  %is_large = icmp uge i64 %bytes, 4194304
  br i1 %is_large, label %advise, label %done
advise:
  %page = call ptr @llvm.ptrmask.p0.i64(ptr %block, i64 -4096)
  %address = ptrtoint ptr %block to i64
  %before = and i64 %address, 4095
  %usable = call i64 @malloc_usable_size(ptr %block)
  %length = add i64 %before, %usable
  call i32 @madvise(ptr %page, i64 %length, i32 14)
  br label %done
done:
  ret void
}

define noalias ptr @_mlir_memref_to_llvm_alloc(i64 %wanted) noinline {
  %bytes = call i64 @llvm.umax.i64(i64 %wanted, i64 1)
  %block = call ptr @malloc(i64 %bytes)
  call void @sinter.support.remember(ptr %block, i64 %bytes)
  ret ptr %block
}

define void @_mlir_memref_to_llvm_free(ptr %block) noinline {
  call i1 @sinter.support.forget(ptr %block)
  call void @free(ptr %block)
  ret void
}

define noalias ptr @sinter.support.reallocate(ptr %old, i64 %wanted) noinline {
  %bytes = call i64 @llvm.umax.i64(i64 %wanted, i64 1)
  call i1 @sinter.support.forget(ptr %old)
  %block = call ptr @realloc(ptr %old, i64 %bytes)
  %is_null = icmp eq ptr %block, null
  %left_behind = select i1 %is_null, ptr %old, ptr null
  call void @free(ptr %left_behind)
  call void @sinter.support.remember(ptr %block, i64 %bytes)
  ret ptr %block
}

; memref.realloc, for a memref that starts where its block does.
define { ptr, ptr, i64, [1 x i64], [1 x i64] }
@sinter.support.resize(ptr %old, ptr, i64, i64, i64, i64 %length, i64 %element_bytes) {
  %bytes = mul i64 %length, %element_bytes
  %block = call ptr @sinter.support.reallocate(ptr %old, i64 %bytes)
  %with_block = insertvalue { ptr, ptr, i64, [1 x i64], [1 x i64] }
      { ptr null, ptr null, i64 0, [1 x i64] [i64 0], [1 x i64] [i64 1] }, ptr %block, 0
  %with_data = insertvalue { ptr, ptr, i64, [1 x i64], [1 x i64] } %with_block, ptr %block, 1
  %resized = insertvalue { ptr, ptr, i64, [1 x i64], [1 x i64] } %with_data, i64 %length, 3, 0
  ret { ptr, ptr, i64, [1 x i64], [1 x i64] } %resized
}

; A result's elements in a listed block that starts with them: its own if it can be, or else a copy.
define ptr @sinter.support.own(ptr %data, i64 %bytes, i1 %is_taken) noinline {
  %root = call ptr @sinter.support.blocks()
  %node = call ptr @tfind(ptr %data, ptr %root, ptr @sinter.support.compare)
  %is_listed = icmp ne ptr %node, null
  %is_free = xor i1 %is_taken, true
  %serves = and i1 %is_listed, %is_free
  br i1 %serves, label %same, label %copy
same:
  ret ptr %data
copy:
  %new = call ptr @_mlir_memref_to_llvm_alloc(i64 %bytes)
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %data, i64 %bytes, i1 false)
  ret ptr %new
}

define void @sinter.support.free_if_listed(ptr %block) noinline {
  %was_listed = call i1 @sinter.support.forget(ptr %block)
  %freed = select i1 %was_listed, ptr %block, ptr null
  call void @free(ptr %freed)
  ret void
}

; One thread's share of a loop, in a frame of its own. The highest status wins.
define void @sinter.support.run_share(ptr %loop) {
  %frame = alloca %frame, align 16
  call void @sinter.support.enter(ptr %frame)
  %jumped = call i32 @_setjmp(ptr %frame) returns_twice
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %run, label %done
run:
  %fields = load %loop, ptr %loop
  %body = extractvalue %loop %fields, 0
  %captured = extractvalue %loop %fields, 1
  %count = extractvalue %loop %fields, 2
  %thread_number = call i32 @omp_get_thread_num()
  %thread_count = call i32 @omp_get_num_threads()
  %thread = zext i32 %thread_number to i64
  %threads = zext i32 %thread_count to i64
  %least = udiv i64 %count, %threads
  %extra = urem i64 %count, %threads
  %earlier = mul i64 %least, %thread
  %earlier_extra = call i64 @llvm.umin.i64(i64 %thread, i64 %extra)
  %first = add i64 %earlier, %earlier_extra
  %has_extra = icmp ult i64 %thread, %extra
  %own_extra = zext i1 %has_extra to i64
  %share = add i64 %least, %own_extra
  %last = add i64 %first, %share
  call void %body(ptr %captured, i64 %first, i64 %last)
  br label %done
done:
  %status = call i32 @sinter.support.leave(ptr %frame, i1 false)
  %worst = getelementptr %loop, ptr %loop, i32 0, i32 3
  atomicrmw umax ptr %worst, i32 %status monotonic
  ret void
}

; GOMP_parallel is in both LLVM's libomp and GCC's libgomp.
define void @sinter.support.run_parallel(ptr %body, ptr %captured, i64 %count) noinline {
  %loop = alloca %loop
  %is_shared = icmp ugt i64 %count, 1
  br i1 %is_shared, label %shared, label %alone
alone:
  call void %body(ptr %captured, i64 0, i64 %count)
  ret void
shared:
  %with_body = insertvalue %loop zeroinitializer, ptr %body, 0
  %with_captured = insertvalue %loop %with_body, ptr %captured, 1
  %fields = insertvalue %loop %with_captured, i64 %count, 2
  store %loop %fields, ptr %loop
  call void @GOMP_parallel(ptr @sinter.support.run_share, ptr %loop, i32 0, i32 0)
  %worst = getelementptr %loop, ptr %loop, i32 0, i32 3
  %status = load i32, ptr %worst
  %is_fine = icmp eq i32 %status, 0
  call void @sinter.support.require(i1 %is_fine, i32 %status)
  ret void
}

; What vector.print calls, which upstream keeps in a library of its own.
@sinter.support.signed = private constant [4 x i8] c"%ld\00"
@sinter.support.unsigned = private constant [4 x i8] c"%lu\00"
@sinter.support.real = private constant [3 x i8] c"%g\00"
@sinter.support.string = private constant [3 x i8] c"%s\00"
@sinter.support.open = private constant [3 x i8] c"( \00"
@sinter.support.close = private constant [3 x i8] c" \29\00"
@sinter.support.comma = private constant [3 x i8] c", \00"
@sinter.support.newline = private constant [2 x i8] c"\0A\00"
define void @printI64(i64 %x) { call i32 (ptr, ...) @printf(ptr @sinter.support.signed, i64 %x) ret void }
define void @printU64(i64 %x) { call i32 (ptr, ...) @printf(ptr @sinter.support.unsigned, i64 %x) ret void }
define void @printF64(double %x) { call i32 (ptr, ...) @printf(ptr @sinter.support.real, double %x) ret void }
define void @printF32(float %x) { %wide = fpext float %x to double call void @printF64(double %wide) ret void }
define void @printString(ptr %x) { call i32 (ptr, ...) @printf(ptr @sinter.support.string, ptr %x) ret void }
define void @printOpen() { call void @printString(ptr @sinter.support.open) ret void }
define void @printClose() { call void @printString(ptr @sinter.support.close) ret void }
define void @printComma() { call void @printString(ptr @sinter.support.comma) ret void }
define void @printNewline() { call void @printString(ptr @sinter.support.newline) ret void }
)";
