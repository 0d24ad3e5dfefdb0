module example.com/wick

go 1.24
