import pkg

if __name__ == "__main__":
    print(pkg)
