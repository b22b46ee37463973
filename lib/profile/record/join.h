/* The program's side of rendezvous.h. */
#ifndef SPK_PROFILE_JOIN_H
#define SPK_PROFILE_JOIN_H

#include "profile/format/recording.h"

/* Maps the recording that the environment names. NULL if there is none, or it is out of reach. */
struct recording *spk_join_recording(void);

#endif
