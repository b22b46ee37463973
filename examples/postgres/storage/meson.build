# An adapted copy, which the compiler finds as storage/s_lock.h ahead of the original.
adapted_header = custom_target(
  input: [server_headers / 'storage/s_lock.h', '../adapt.sh', '../s_lock_spinpark.h'],
  output: ['s_lock.h', 's_lock_spinpark.h'],
  command: ['sh', '-c', 'cp "$0" "$2" && "$1" "$2"', '@INPUT0@', '@INPUT1@', '@OUTDIR@'],
)
