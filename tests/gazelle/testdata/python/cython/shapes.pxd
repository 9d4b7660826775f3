ctypedef int Size
