/* The objects of the predefined handles. Only their addresses matter, but the
 * loader complains if one has another size than the program's copy. */
#include "translate.h"

enum {
    SIZE_MPI_Comm = 512, SIZE_MPI_Datatype = 512, SIZE_MPI_Errhandler = 1024, SIZE_MPI_File = 1536, SIZE_MPI_Group = 256, SIZE_MPI_Info = 256,
    SIZE_MPI_Message = 256, SIZE_MPI_Op = 2048, SIZE_MPI_Request = 256, SIZE_MPI_Session = 512, SIZE_MPI_Win = 512
};

/* mpi.h declares them all with one type, so each is defined under another name in C. */
#define DEFINE(type, name, standard) COVEY_EXPORT __attribute__((aligned(8))) char room_##name[SIZE_##type] __asm__(#name);
EACH_OBJECT(DEFINE)

#define LIST(type, name, standard) [standard] = room_##name,
const void *const covey_objects[PREDEFINED_HANDLES] = {EACH_OBJECT(LIST)};

struct covey_slot covey_slots[1 << SLOT_BITS];

static struct covey_slot *slot_of(const void *address)
{
    uintptr_t i = first_slot(address);
    while (covey_slots[i].object && covey_slots[i].object != address)
        i = (i + 1) % (1 << SLOT_BITS);
    return &covey_slots[i];
}

__attribute__((constructor)) static void fill_slots(void)
{
    for (int standard = 0; standard < PREDEFINED_HANDLES; standard++)
        if (covey_objects[standard])
            *slot_of(covey_objects[standard]) = (struct covey_slot){covey_objects[standard], standard};
}

intptr_t covey_find_object(const void *address)
{
    const struct covey_slot *slot = slot_of(address);
    return slot->object ? slot->standard : (intptr_t)address;
}
