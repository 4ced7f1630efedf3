"""Runs as the server's Python starts. Has each launch compile its kernel for the CPU, and give that to the driver."""

import ctypes
import functools
import gc
import importlib.util
import os
import re
import signal
import sys

import llvmlite.binding as llvm

DRIVER = ctypes.CDLL("libcuda.so.1")
LIBM = ctypes.CDLL("libm.so.6")
# The functions of NVIDIA's libdevice that libm has under another name.
LIBM_NAMES = {
    "isnand": "isnan",
    "isinfd": "isinf",
    "isfinited": "finite",
    "signbitd": "__signbit",
    "signbitf": "__signbitf",
}


def for_the_cpu(ir):
    """NVVM's IR without what names its target, and with its registers and barriers as calls to the driver."""
    ir = re.sub(r'(?m)^(target (triple|datalayout)|!nvvm|@"?llvm\.used).*$', "", ir).replace("ptx_kernel ", "")
    ir = re.sub(r"llvm\.nvvm\.read\.ptx\.sreg\.(\w+)\.([xyz])", r"stand_in_\1_\2", ir)
    return re.sub(r"llvm\.nvvm\.barrier[\w.]*", "stand_in_barrier", ir)


def entry_point(kernel):
    """The IR of `entry`, which calls the kernel with a launch's parameters: an array of pointers to the arguments."""
    types = [str(argument.type) for argument in kernel.arguments]
    lines = [f'declare void @"{kernel.name}"({", ".join(types)})', "define void @entry(ptr %parameters) {"]
    for i, kind in enumerate(types):
        lines += [
            f"%slot{i} = getelementptr ptr, ptr %parameters, i64 {i}",
            f"%address{i} = load ptr, ptr %slot{i}",
            f"%argument{i} = load {kind}, ptr %address{i}",
        ]
    arguments = ", ".join(f"{kind} %argument{i}" for i, kind in enumerate(types))
    return "\n".join([*lines, f'call void @"{kernel.name}"({arguments})', "ret void", "}"])


def address_of(name):
    if name.startswith("stand_in_"):
        function = DRIVER[name]
    else:
        name = name.removeprefix("__nv_")
        function = LIBM[LIBM_NAMES.get(name, name)]
    return ctypes.cast(function, ctypes.c_void_p).value


@functools.cache
def compile_for_the_cpu(kernel):
    """The engine that holds the machine code, and whether the kernel has barriers."""
    print(f"first launch of {kernel.py_func.__module__}:{kernel.py_func.__qualname__}", flush=True)
    module = llvm.parse_assembly("")
    for ir in kernel._codelibrary.llvm_strs:
        module.link_in(llvm.parse_assembly(for_the_cpu(ir)))
    module.link_in(llvm.parse_assembly(entry_point(module.get_function(kernel.entry_name))))
    module.triple = llvm.get_process_triple()

    external = {function.name for function in module.functions if function.is_declaration}
    for name in external:
        if not name.startswith("llvm."):
            llvm.add_symbol(name, address_of(name))
    engine = llvm.create_mcjit_compiler(module, llvm.Target.from_default_triple().create_target_machine(opt=0))
    engine.finalize_object()
    return engine, "stand_in_barrier" in external


def patch_launches(dispatcher):
    launch = dispatcher._Kernel.launch

    def launch_on_the_cpu(kernel, *arguments, **options):
        engine, has_barriers = compile_for_the_cpu(kernel)
        DRIVER.stand_in_set_kernel(ctypes.c_void_p(engine.get_function_address("entry")), has_barriers)
        return launch(kernel, *arguments, **options)

    dispatcher._Kernel.launch = launch_on_the_cpu


class PatchAfterImport:
    """An import hook, so that the server still imports numba-cuda when and where it would on hardware."""

    def find_spec(self, name, path, target=None):
        if name != "numba.cuda.dispatcher":
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_patch(module):
            execute(module)
            patch_launches(module)

        spec.loader.exec_module = execute_and_patch
        return spec


sys.meta_path.insert(0, PatchAfterImport())
signal.signal(signal.SIGUSR1, lambda *_: gc.collect(int(os.environ["STAND_IN_GC_GENERATION"])))
signal.signal(signal.SIGUSR2, lambda *_: DRIVER.stand_in_kill_context())
