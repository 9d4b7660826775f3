int api();
