%module volume
%{
#include "count.h"
%}
%include <std_string.i>
%include "types.i"
%include "count.h"
