# Source this file from sh, bash, zsh or ksh to put this installation of hodo first on the search paths.
# It finds the installation from its own place.
if [ -n "${BASH_VERSION-}" ]; then
    eval 'hodo_file=${BASH_SOURCE[0]}'
elif [ -n "${ZSH_VERSION-}" ]; then
    eval 'hodo_file=${(%):-%x}'
else
    # Other shells do not name the file that they are reading, but they hold it open.
    # $$ would be the parent's in a subshell.
    IFS= read -r hodo_file </proc/self/stat
    hodo_file=$(set +f; readlink "/proc/${hodo_file%% *}"/fd/* | grep '/share/hodo/setup-env\.sh$' | tail -n 1)
fi
if [ -z "$hodo_file" ]; then
    echo "hodo: this shell hides where setup-env.sh is; source it from bash or zsh, or load the module" >&2
    unset hodo_file
    return 1
fi
hodo_file=$(readlink -f -- "$hodo_file")
hodo_prefix=${hodo_file%/share/hodo/*}

export PATH="$hodo_prefix/bin${PATH:+:$PATH}"
export CPATH="$hodo_prefix/include${CPATH:+:$CPATH}"
export LIBRARY_PATH="$hodo_prefix/lib${LIBRARY_PATH:+:$LIBRARY_PATH}"
export LD_LIBRARY_PATH="$hodo_prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export PKG_CONFIG_PATH="$hodo_prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
export CMAKE_PREFIX_PATH="$hodo_prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
# An empty last entry stands for the system's pages.
export MANPATH="$hodo_prefix/share/man:${MANPATH-}"
# Makefiles written for PAPI look for it here.
export PAPI_DIR="$hodo_prefix" PAPI_ROOT="$hodo_prefix"

if [ -n "${ZSH_VERSION-}" ]; then
    eval 'fpath=("$hodo_prefix/share/zsh/site-functions" $fpath)'
elif [ -n "${BASH_VERSION-}" ] && [ -n "${PS1-}" ]; then
    for hodo_file in "$hodo_prefix"/share/bash-completion/completions/*; do
        if [ -f "$hodo_file" ]; then . "$hodo_file"; fi
    done
fi
unset hodo_file hodo_prefix
