#!/bin/sh
# Makes the git repository that the tasks start from.
set -e
cd "$(dirname "$0")"
[ -d repo ] && exit
cp -R library repo
git -C repo init --quiet --initial-branch main
git -C repo add .
git -C repo -c user.name=example -c user.email=example@localhost commit --quiet --no-gpg-sign --message "Convert feet and inches"
