/* The files of a recording's modules. Each stays open once found, since it may be deleted later. */
#ifndef SPK_COMMAND_MODULE_FILES_H
#define SPK_COMMAND_MODULE_FILES_H

#include "profile/format/recording.h"

/* A descriptor that is not the caller's to close, or -1 if the file has gone or changed. */
int module_file(const struct module_record *record);

#endif
