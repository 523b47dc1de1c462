# The shared library, the manual pages, `make install` and `make deb`.
PREFIX  ?= /usr/local
LIBDIR  ?= $(PREFIX)/lib
DATADIR ?= $(PREFIX)/share
# Debian's zsh looks in one folder for packages' completions, and in another for everyone else's.
ZSHDIR  ?= $(DATADIR)/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)

SONAME         := libsinter.so.0
SHARED_LIBRARY := $(BUILD)/libsinter.so.$(VERSION)
PUBLIC_OBJECTS := $(filter-out %/example.c.o,$(call objects,clients/library))
MANUAL_PAGES   := $(patsubst $(BUILD)/%,$(BUILD)/manual/%.1,$(PROGRAMS))

.PHONY: install uninstall deb

all: $(SHARED_LIBRARY) $(MANUAL_PAGES)

$(SHARED_LIBRARY): $(PUBLIC_OBJECTS) $(BUILD)/libsinter.a clients/library/exports.map
	$(CC) $(LINK_FLAGS) -shared -Wl,-soname,$(SONAME),--version-script=$(filter %.map,$^),--no-undefined \
	    $(filter-out %.map,$^) $(CORE_LIBRARIES) -o $@

$(BUILD)/tests/clients/test_library: $(BUILD)/objects/tests/clients/test_library.c.o $(PUBLIC_OBJECTS) $(BUILD)/libsinter.a
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ -lcmocka $(CORE_LIBRARIES) -o $@

$(BUILD)/manual/%.1: deploy/manual/%.1.in deploy/manual/expand.awk $(BUILD)/%
	@mkdir -p $(@D)
	awk -v program='$(BUILD)/$*' -v version=$(VERSION) -f deploy/manual/expand.awk $< >$@

install: all
	install -D -m 755 -t '$(DESTDIR)$(PREFIX)/bin' $(PROGRAMS) $(TOOLCHAIN_PROGRAM)
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/include' clients/library/sinter.h server/toolchains/sinter-resident.h
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(SHARED_LIBRARY)
	ln -sf $(notdir $(SHARED_LIBRARY)) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libsinter.so'
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@VERSION@|$(VERSION)|' \
	    clients/library/sinter.pc.in | install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/sinter.pc'
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/man/man1' $(MANUAL_PAGES)
	install -D -m 644 deploy/completion/sinter.bash '$(DESTDIR)$(DATADIR)/bash-completion/completions/sinter'
	ln -sf sinter '$(DESTDIR)$(DATADIR)/bash-completion/completions/sinter-opt'
	ln -sf sinter '$(DESTDIR)$(DATADIR)/bash-completion/completions/sinterd'
	install -D -m 644 deploy/completion/sinter.zsh '$(DESTDIR)$(ZSHDIR)/_sinter'
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/sinterd' clients/lit/lit.cfg.py
	cd docs && find . -type f -exec install -D -m 644 {} '$(DESTDIR)$(DATADIR)/doc/sinterd/{}' ';'
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/doc/sinterd/examples' clients/library/example.c tests/examples/programs/* \
	    tests/examples/example-opt.cpp $(wildcard tests/examples/data/*)

uninstall:
	rm -f $(foreach name,$(notdir $(PROGRAMS)),'$(DESTDIR)$(PREFIX)/bin/$(name)' \
	    '$(DESTDIR)$(DATADIR)/man/man1/$(name).1' '$(DESTDIR)$(DATADIR)/bash-completion/completions/$(name)')
	rm -f '$(DESTDIR)$(PREFIX)/include/sinter.h' '$(DESTDIR)$(LIBDIR)/pkgconfig/sinter.pc' '$(DESTDIR)$(ZSHDIR)/_sinter' \
	    $(foreach name,libsinter.so $(SONAME) $(notdir $(SHARED_LIBRARY)),'$(DESTDIR)$(LIBDIR)/$(name)')
	rm -f '$(DESTDIR)$(PREFIX)/bin/sinter-mlir' '$(DESTDIR)$(PREFIX)/include/sinter-resident.h'
	rm -rf '$(DESTDIR)$(DATADIR)/sinterd' '$(DESTDIR)$(DATADIR)/doc/sinterd'

PACKAGE_ROOT := $(BUILD)/package/debian/sinterd

deb:
	@deploy/install-dependencies.sh build package
	@$(INSTALL_TOOLCHAIN)
	rm -rf $(BUILD)/package
	$(MAKE) --no-print-directory -j$$(nproc) install DESTDIR=$(PACKAGE_ROOT) PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	deploy/debian/pack.sh $(PACKAGE_ROOT) $(VERSION) $(BUILD)/package
