# The auditor, which redirects other MPIs' libraries to Covey's. auditor.h explains it.
#
# LD_AUDIT names it as ${PLATFORM}.so, so that a 32-bit child finds one of its own class, and its
# loader has nothing to report. That one redirects nothing. The links are glibc's other names for x86.

REDIRECT = build/lib/covey/redirect
REDIRECT_SOURCES = $(wildcard capi/loader/redirect/*.c)
REDIRECT_HEADERS = $(wildcard capi/loader/redirect/*.h)
# CFLAGS is left out, since the usual hardening and sanitizers call libc.
REDIRECT_FLAGS = -std=gnu11 -O2 -Wall -Wextra -fPIC -fvisibility=hidden -ffreestanding -fno-stack-protector \
	-nostdlib -shared -Wl,-z,defs,-z,noseparate-code,-z,noexecstack

.PHONY: redirect install-redirect

library: redirect

redirect: $(if $(filter amd64,$(shell $(GO) env GOARCH)),$(REDIRECT)/x86_64.so $(REDIRECT)/i686.so,$(REDIRECT)/aarch64.so)

$(REDIRECT)/x86_64.so $(REDIRECT)/aarch64.so: $(REDIRECT_SOURCES) $(REDIRECT_HEADERS)
	mkdir -p $(@D)
	$(CC) $(REDIRECT_FLAGS) -o $@ $(REDIRECT_SOURCES)
	$(if $(findstring x86_64.so,$@),for name in haswell xeon_phi; do ln -sf $(@F) $(@D)/$$name.so; done)

$(REDIRECT)/i686.so: $(REDIRECT_SOURCES) $(REDIRECT_HEADERS)
	mkdir -p $(@D)
	$(CC) -m32 $(REDIRECT_FLAGS) -o $@ $(filter-out %/search.c,$(REDIRECT_SOURCES))
	ln -sf $(@F) $(@D)/i586.so

install: install-redirect

install-redirect: redirect
	install -d "$(DESTDIR)$(PREFIX)/lib/covey/redirect"
	cp -P --remove-destination $(REDIRECT)/*.so "$(DESTDIR)$(PREFIX)/lib/covey/redirect"
	chmod 755 "$(DESTDIR)$(PREFIX)/lib/covey/redirect"/*.so
