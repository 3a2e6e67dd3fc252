#%Module1.0
# For Environment Modules and Lmod. It finds hodo from its own place, so link to it rather than copy it.

proc ModulesHelp {} {
    puts stderr "hodo tells you where an HPC program's time goes. Start with `hodo run -- PROGRAM`."
}
module-whatis "hodo: a performance toolkit for HPC programs"
conflict hodo

# normalize follows every link but the path's last, hence the extra step.
set here [file dirname [file normalize [file join $ModulesCurrentModulefile _]]]
set prefix [file normalize [file join [file dirname $here] .. .. ..]]

prepend-path PATH "$prefix/bin"
prepend-path CPATH "$prefix/include"
prepend-path LIBRARY_PATH "$prefix/lib"
prepend-path LD_LIBRARY_PATH "$prefix/lib"
prepend-path PKG_CONFIG_PATH "$prefix/lib/pkgconfig"
prepend-path CMAKE_PREFIX_PATH "$prefix"
# Without MANPATH, man searches beside PATH; a new one would hide the system's pages.
if {[info exists env(MANPATH)]} {
    prepend-path MANPATH "$prefix/share/man"
}
# Makefiles written for PAPI look for it here.
setenv PAPI_DIR "$prefix"
setenv PAPI_ROOT "$prefix"
