import json
from pathlib import Path

from spack.package import (
    Executable,
    SkipTest,
    any_combination_of,
    cache_extra_test_sources,
    conflicts,
    depends_on,
    determine_number_of_jobs,
    license,
    requires,
    run_after,
    variant,
    version,
    which,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage

# Each variant's CMake option, and its description.
OPTIONS = {
    "shared": ("BUILD_SHARED_LIBS", "Shared libraries rather than static ones"),
    "docs": ("BUILD_DOCS", "The manual and the man pages"),
    "tools": ("WITH_TOOLS", "The commands"),
    "fortran": ("WITH_FORTRAN", "The Fortran interfaces"),
    "sampler": ("WITH_SAMPLER", "Sampling"),
    "libunwind": ("WITH_LIBUNWIND", "Call paths of samples"),
    "libdw": ("WITH_LIBDW", "Source lines and inlined calls"),
    "libpfm": ("WITH_LIBPFM", "Vendors' event names, and sampling with perf_event"),
    "papi": ("WITH_PAPI", "Counters and PAPI's interface"),
    "gotcha": ("WITH_GOTCHA", "Interception of library calls"),
    "mpi": ("WITH_MPI", "MPI calls and reports across ranks"),
    "ompt": ("WITH_OMPT", "OpenMP's regions and barriers"),
    "adiak": ("WITH_ADIAK", "Adiak's metadata"),
    "cuda": ("WITH_CUPTI", "CUDA calls, kernels and copies"),
    "nvtx": ("WITH_NVTX", "NVTX ranges, in and out"),
    "rocm": ("WITH_ROCTRACER", "HIP calls, kernels and copies"),
    "roctx": ("WITH_ROCTX", "ROCTx ranges, in and out"),
    "vtune": ("WITH_VTUNE", "Intel ITT tasks, in and out"),
}
COMPONENTS = (
    "appio",
    "cuda",
    "infiniband",
    "io",
    "lustre",
    "net",
    "nvml",
    "powercap",
    "powercap_ppc",
    "rapl",
    "rocm",
    "rocm_smi",
    "sensors_ppc",
    "stealtime",
)
EXAMPLE = "examples/regions"


class Hodo(CMakePackage):
    """A performance toolkit for HPC programs: sampling, annotated regions and counters, with the interfaces of
    Caliper and PAPI."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT OR Apache-2.0")

    test_requires_compiler = True

    version("main", branch="main")

    for _name, (_, _description) in OPTIONS.items():
        variant(_name, default=True, description=_description)
    variant(
        "components",
        values=any_combination_of(*COMPONENTS).with_default(",".join(COMPONENTS)),
        description="Counter components besides perf_event, perf_event_uncore and sysdetect",
        when="+papi",
    )

    requires("platform=linux")
    conflicts("components=appio", when="~gotcha")
    conflicts("+mpi", when="~gotcha")
    conflicts("+ompt", when="~gotcha")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.18:", type="build")
    depends_on("rust@1.94:", type="build")
    depends_on("libpfm4", type="run", when="+libpfm")

    def setup_build_environment(self, env):
        env.set("CARGO_HOME", str(Path(self.stage.path, "cargo")))
        env.set("CARGO_BUILD_JOBS", str(determine_number_of_jobs(parallel=self.parallel)))

    def setup_run_environment(self, env):
        if self.spec.satisfies("+papi"):
            env.set("PAPI_DIR", self.prefix)
            env.set("PAPI_ROOT", self.prefix)

    def cmake_args(self):
        arguments = [self.define_from_variant(option, name) for name, (option, _) in OPTIONS.items()]
        arguments.append(self.define("BUILD_TESTING", self.run_tests))
        if self.spec.satisfies("+papi"):
            components = [name for name in self.spec.variants["components"].value if name != "none"]
            arguments.append(self.define("HODO_COMPONENTS", components))
        if self.spec.satisfies("+libpfm"):
            arguments.append(self.define("LIBPFM_INSTALL", self.spec["libpfm4"].prefix))
        return arguments

    @run_after("install")
    def keep_example(self):
        cache_extra_test_sources(self, [EXAMPLE])

    def build_example(self):
        source = Path(self.test_suite.current_test_cache_dir, EXAMPLE)
        cmake = which("cmake", required=True)
        cmake("-S", str(source), "-B", str(source / "build"), f"-DCMAKE_PREFIX_PATH={self.prefix}")
        cmake("--build", str(source / "build"))
        return str(source / "build" / "regions")

    def test_linking(self):
        """build an annotated program against the installation, and run it"""
        assert Executable(self.build_example())(output=str) == "348513 primes\n"

    def test_profiling(self):
        """profile an annotated program, and check its regions' calls"""
        if self.spec.satisfies("~tools"):
            raise SkipTest("needs +tools")
        hodo = Executable(self.prefix.bin.hodo)
        hodo("run", "-o", "regions.hodo", "--", self.build_example())
        report = json.loads(hodo("report", "regions.hodo", "--format", "json", output=str))
        calls = {"/".join(region["path"]): region["calls"] for region in report["regions"]}
        assert calls == {"main": 1, "main/sieve": 10, "main/count": 10}, calls
