int area();
