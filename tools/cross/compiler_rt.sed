# zig's compiler_rt has plain versions of C library functions, such as a memset that writes one byte
# at a time and an fma in software. The linker prefers them to those of a shared C library, which
# use the CPU's vectors. This edit of compiler_rt.zig takes them out.

/@import("compiler_rt\/mem\(cpy\|move\).zig")/d

/^pub inline fn symbol(/a\
    if (comptime inSystemLibrary(name)) return;

$a\
fn inSystemLibrary(comptime name: []const u8) bool {\
    @setEvalBranchQuota(10_000_000);\
    if (std.mem.startsWith(u8, name, "sincos") and builtin.os.tag != .linux) return false;\
    for ([_][]const u8{\
        "bcmp", "memcmp", "memset", "strlen", "ceil", "cos", "exp", "exp2", "floor", "fma", "fmax",\
        "fmin", "fmod", "log", "log10", "log2", "round", "sin", "sincos", "sqrt", "tan", "trunc",\
    }) |known| {\
        if (std.mem.eql(u8, name, known) or std.mem.eql(u8, name, known ++ "f")) return true;\
    }\
    return false;\
}
