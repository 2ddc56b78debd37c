// Before 2.2.3, ScaLAPACK's norm estimators read EST on their first call, when no caller has set it. Ranks then
// disagree about when to stop. Preloading this sets it to zero, and leaves the rest to the installed library.
#define _GNU_SOURCE
#include <dlfcn.h>

#define PARAMETERS void *n, void *v, void *iv, void *jv, void *descv, void *x, void *ix, void *jx, void *descx
#define ARGUMENTS n, v, iv, jv, descv, x, ix, jx, descx
#define FORWARD(name, ...) \
	if (*kase == 0) *est = 0; \
	((__typeof__(name) *)dlsym(RTLD_NEXT, #name))(ARGUMENTS, __VA_ARGS__)

void pslacon_(PARAMETERS, int *isgn, float *est, int *kase) { FORWARD(pslacon_, isgn, est, kase); }
void pdlacon_(PARAMETERS, int *isgn, double *est, int *kase) { FORWARD(pdlacon_, isgn, est, kase); }
void pclacon_(PARAMETERS, float *est, int *kase) { FORWARD(pclacon_, est, kase); }
void pzlacon_(PARAMETERS, double *est, int *kase) { FORWARD(pzlacon_, est, kase); }
