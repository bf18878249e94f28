# Checks for other platforms, from x86-64 Linux. Each sets up what it needs under target/platforms.
# They need micromamba and Debian's qemu-user, wine, wine64 and mingw-w64-x86-64-dev.
CROSS := $(CURDIR)/target/platforms
ARM := aarch64-unknown-linux-gnu
WINDOWS := x86_64-pc-windows-msvc
APPLE := aarch64-apple-darwin

CONDA := micromamba create -qy --no-pyc --override-channels -c conda-forge
WHEELS := $(PYTHON) -m pip install -q --upgrade --no-warn-conflicts --no-compile --only-binary :all: --python-version 3.11 \
	click numpy openpyxl pandas praatio tqdm wcwidth hypothesis matplotlib nltk pytest scikit-learn
CROSS_ENV := PATH="$(CROSS)/rust/bin:$$PATH" CARGO_TARGET_DIR=$(CROSS)/build \
	PYO3_NO_PYTHON=1 PYO3_BUILD_EXTENSION_MODULE=1
CROSS_BUILD := $(CROSS_ENV) cargo rustc --locked --lib --crate-type cdylib --features python --profile checked
LLD := $(CROSS)/rust/lib/rustlib/x86_64-unknown-linux-gnu/bin/rust-lld

.PHONY: arm windows apple

# The other platforms' Pythons must not find this platform's extension.
arm windows: export PYTHONPATH :=

$(CROSS)/rust/ready:
	$(CONDA) -p $(@D) rust=1.94 $(addprefix rust-std-,$(ARM) $(WINDOWS) $(APPLE))
	touch $@

apple: $(CROSS)/rust/ready
	$(CROSS_ENV) cargo clippy --locked --all-targets --features python --target $(APPLE) -- -D warnings

# ARM: the oracle tests on NEON, under qemu.
ARM_ROOT := $(CROSS)/arm/aarch64-conda-linux-gnu/sysroot
ARM_SITE := $(CROSS)/arm/lib/python3.11/site-packages
ARM_PYTHON := $(CROSS)/arm/bin/emulated

# Python takes the script for its own executable, so the processes that tests start are emulated too.
# conda's libgcc_s.so asks for a static library that comes only with the compiler.
$(ARM_PYTHON):
	CONDA_OVERRIDE_GLIBC=2.28 $(CONDA) -p $(CROSS)/arm --platform linux-aarch64 python=3.11 sysroot_linux-aarch64=2.28
	ln -sf libgcc_s.so.1 $(CROSS)/arm/lib/libgcc_s.so
	$(WHEELS) --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 --target $(ARM_SITE)
	printf '#!/bin/sh\nexec qemu-aarch64 -cpu neoverse-n1 -L $(ARM_ROOT) -0 $@ $(@D)/python3.11 "$$@"\n' > $@
	chmod +x $@

# qemu ignores a limit on address space, so the tests that set one are left out. So are three that
# take a large treebank.
ARM_LEFT_OUT := outgrows_memory or cannot_fit or memory_cannot_hold or all_of_craft or real_text or batches_of_a_large
arm: TESTS ?= $(ORACLES) tests/incremental/test_pruned.py -k "not ($(ARM_LEFT_OUT))"
arm: $(CROSS)/rust/ready $(ARM_PYTHON)
	$(CROSS_BUILD) --target $(ARM) -- -C linker=$(LLD) -C linker-flavor=ld.lld -C link-arg=--sysroot=$(ARM_ROOT) \
		-L $(ARM_ROOT)/usr/lib64 -L $(CROSS)/arm/lib
	rm -rf $(ARM_SITE)/pcfgrs && cp -rp python/pcfgrs $(ARM_SITE)
	cp $(CROSS)/build/$(ARM)/checked/libpcfgrs.so $(ARM_SITE)/pcfgrs/_core.abi3.so
	$(ARM_PYTHON) -c "from pcfgrs import *; assert Parser(Grammar.from_string('S -> a')).instruction_set == 'neon'"
	$(ARM_PYTHON) -m pytest -q $(TESTS)

# Windows: the tests of files and commands, under wine.
WINDOWS_SITE := $(CROSS)/windows/Lib/site-packages
MINGW := /usr/x86_64-w64-mingw32/lib
# With Microsoft's C library in place of wine's own, and no debugger to wait after a crash.
WINE := WINEPREFIX=$(CROSS)/wine WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d" wine

# Rust's standard library needs one function that wine 8 has only under its older name.
# The libc crate asks for a library that nothing here uses, so an empty one will do.
$(CROSS)/windows/ready: | $(CROSS)/rust/ready
	$(CONDA) -p $(@D) --platform win-64 python=3.11
	$(WHEELS) colorama tzdata --platform win_amd64 --target $(WINDOWS_SITE)
	$(LLD) -flavor link /dll /noentry /machine:x64 /export:ProcessPrng=advapi32.SystemFunction036 \
		/out:$(@D)/bcryptprimitives.dll $(MINGW)/crtend.o
	echo '!<arch>' > $(@D)/libs/legacy_stdio_definitions.lib
	$(WINE) winecfg -v win10 < /dev/null
	touch $@

# The target is the one that users have, but Microsoft's link libraries are not free. So the link is
# to the DLLs themselves, with MinGW's thread storage, and stand-ins for two symbols that nothing reads.
WINDOWS_LINK := -lldmingw /noentry /nodefaultlib:msvcrt $(CROSS)/windows/vcruntime140.dll $(CROSS)/windows/ucrtbase.dll \
	/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/ntdll.dll libmingw32.a /libpath:$(CROSS)/windows/libs \
	/alternatename:_fltused=__ImageBase /alternatename:??_7type_info@@6B@=__ImageBase

# Python cannot start under wine with a Unix file as its output, hence the pipe.
windows: TESTS ?= $(sort $(wildcard $(patsubst %,tests/*/test_%.py,platforms *cli *command* *files *formats bad_input \
	books conllu contrasts drawing evaluation events grammar_saved kinds old_pickles output_names resuming \
	robustness running_text sample stimuli_* timed_words treebank*)))
windows: $(CROSS)/windows/ready
	$(CROSS_BUILD) --target $(WINDOWS) -- -C linker=$(LLD) -C linker-flavor=lld-link -L $(MINGW) \
		-C link-args="$(WINDOWS_LINK)"
	rm -rf $(WINDOWS_SITE)/pcfgrs && cp -rp python/pcfgrs $(WINDOWS_SITE)
	cp $(CROSS)/build/$(WINDOWS)/checked/pcfgrs.dll $(WINDOWS_SITE)/pcfgrs/_core.pyd
	bash -o pipefail -c '$(WINE) $(CROSS)/windows/python.exe -m pytest -q $(TESTS) < /dev/null 2>&1 | cat'
