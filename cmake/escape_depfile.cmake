# cmake -DDEPFILE=<file> -P escape_depfile.cmake
# protoc writes one path a line and escapes no space, so a path with one would always look changed.

file(READ ${DEPFILE} text)
string(REPLACE " " "\\ " text "${text}")
string(REPLACE "\\ \\\n" " \\\n" text "${text}")
string(REPLACE "\n\\ " "\n " text "${text}")
string(REPLACE ":\\ " ": " text "${text}")
string(REPLACE "\\\n" " \\\n" text "${text}")
file(WRITE ${DEPFILE} "${text}\n")
