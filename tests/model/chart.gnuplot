# report.sh defines `data`, with one block for each of `workloads`, and `picture`.
set terminal svg size 900,560 font "sans-serif,13" noenhanced background "white"
set output picture
set border 3 linecolor "#707880"
set tics nomirror scale 0
set grid linetype 1 linecolor "#e4e6e8"
set logscale x 2
set xrange [1:1024]
set xtics 4
set yrange [0:*]
set xlabel "contenders"
unset key

set linetype 1 linecolor "#c0392b" linewidth 1.5
set linetype 2 linecolor "#707880" linewidth 1.5
set linetype 3 linecolor "#d68910" linewidth 1.5
set linetype 4 linecolor "#0b63c5" linewidth 3
set linetype 5 linecolor "#0b63c5" linewidth 3 dashtype 2
array name[5] = ["atomic", "read-first", "spin-less", "spinpark, threads", "spinpark, processes"]

set multiplot layout 2,3 title "Modelled, not measured: thousands of selects a second"
do for [w = 1:words(workloads)] {
    set title word(workloads, w)." (modelled)"
    plot for [l = 1:5] data index w - 1 using 1:(column(l + 1)) with lines linetype l
}
unset title; unset border; unset tics; unset grid; unset xlabel
set key center center Left reverse
plot [][0:1] for [l = 1:5] -1 with lines linetype l title name[l]
unset multiplot
